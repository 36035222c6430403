import { listCheckouts } from "../../checkout/listing.ts";
import { fencedWorktree } from "../../guard/fence.ts";
import { agentProcesses } from "../../session/activity/agent-processes.ts";
import { loadConfig } from "../../session/config.ts";
import { findSession } from "../../session/session.ts";
import { isWithin } from "../../system/paths.ts";
import { print } from "../../system/stdio.ts";
import { bringUpToDate, changeNumbered, listChanges } from "../../undo/history.ts";
import { AgentAccess } from "../../undo/show/agent-access.ts";
import { shownCommand, shownPath } from "../../undo/show/wording.ts";
import { type Change, kindOfChange } from "../../undo/timeline/changes.ts";
import { summarizeCheckouts } from "../../worktree/review/list.ts";
import { changeDiff, MAX_FILE_NAMES, shownFiles } from "./change-diff.ts";
import type { Answers, ChangeScope, ChangeSummary, HelperQuery } from "./protocol.ts";
import { worktreeDiff } from "./worktree-diff.ts";

// The TUI's helper process. Whatever starts git or touches a checkout runs here, so that no key press waits for it.

const MAX_CHANGES = 500;

export async function answerQuery(query: HelperQuery): Promise<void> {
  const printAnswer = (answer: Answers[keyof Answers]): void => print(JSON.stringify(answer));
  switch (query.kind) {
    case "holdings": {
      // On a signal the helper ends its git processes and removes their scratch folder.
      const stop = new AbortController();
      process.once("SIGTERM", () => stop.abort());
      const checkouts = listCheckouts(query.repository).filter(({ root }) => !query.skipped.includes(root));
      await summarizeCheckouts(checkouts, ({ root }, summary) => printAnswer([root, summary]), stop.signal);
      return;
    }
    case "processes":
      return printAnswer(agentProcesses());
    case "fenced": {
      const config = loadConfig();
      const sessions = query.sessions.map((id) => findSession(id)).filter((session) => session !== null);
      return printAnswer(sessions.filter((session) => fencedWorktree(session, config) !== null).map(({ id }) => id));
    }
    case "changes":
      return printAnswer(summariesOf(await changesIn(query.scope)));
    case "work-diff":
      // SIGTERM is ignored, so that the diff runs to its end and git's scratch folder is removed.
      process.once("SIGTERM", () => {});
      return printAnswer(await worktreeDiff(query.repository, query.root, query.part));
    case "change-diff":
      return printAnswer(changeDiff(changeNumbered(query.id)));
  }
}

/**
 * Lists the changes of a session or a checkout. The main checkout also gets those of worktrees that are gone, so that a
 * removal can be undone from there.
 */
async function changesIn(scope: ChangeScope): Promise<IteratorObject<Change>> {
  const wholeScope = "session" in scope ? scope : { repository: scope.repository };
  await bringUpToDate(wholeScope, [], loadConfig().undoLimit);
  if ("session" in scope) return listChanges(wholeScope);
  const checkouts = listCheckouts(scope.repository);
  const [main] = checkouts;
  return listChanges(wholeScope).filter(({ checkout, directory }) => {
    const recorded = checkouts.find(({ root }) => root === checkout);
    const owner = recorded ?? checkouts.findLast(({ root }) => isWithin(directory, root)) ?? main;
    return owner?.root === scope.root;
  });
}

function summariesOf(changes: IteratorObject<Change>): ChangeSummary[] {
  const access = new AgentAccess();
  const listed = changes.filter((change) => access.includes(change)).take(MAX_CHANGES);
  return [...listed.map((change) => summaryOf(change, access))];
}

function summaryOf(change: Change, access: AgentAccess): ChangeSummary {
  const { id, at, session, undoneBy, directory, checkout, call } = change;
  const files = shownFiles(change, access);
  const kinds = [...Map.groupBy(files, kindOfChange)];
  return {
    id,
    at,
    session,
    undoneBy,
    directory,
    command: shownCommand(change),
    prompt: call?.prompt,
    files: files.slice(0, MAX_FILE_NAMES).map(({ path }) => shownPath(path, checkout ?? directory)),
    counts: Object.fromEntries(kinds.map(([kind, { length }]) => [kind, length])),
  };
}
