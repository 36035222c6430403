import { listCheckouts } from "../../checkout/listing.ts";
import { fencedWorktree } from "../../guard/fence.ts";
import { type AgentProcess, agentProcesses } from "../../session/agent-processes.ts";
import { loadConfig } from "../../session/config.ts";
import { findSession } from "../../session/session.ts";
import { isWithin } from "../../system/paths.ts";
import { print } from "../../system/stdio.ts";
import { bringUpToDate, changeNumbered, listChanges } from "../../undo/history.ts";
import { Reach } from "../../undo/show/reach.ts";
import { shownCommand, shownPath } from "../../undo/show/wording.ts";
import { type Change, changedFiles, kindOfChange } from "../../undo/timeline/changes.ts";
import { type Holdings, holdingsOf } from "../../worktree/list.ts";
import type { Diff, DiffQuery } from "../diff.ts";
import { changeDiff, worktreeDiff } from "./diffs.ts";

// The helper process's side. Whatever starts git or touches a checkout is asked here, where no key waits for it.

export type ChangeScope = { session: string } | { repository: string; root: string };

export type Query =
  /** `skipped` are checkouts that did not answer before. */
  | { kind: "holdings"; repository: string; roots: string[]; skipped: string[] }
  | { kind: "processes" }
  | { kind: "fenced"; sessions: string[] }
  | { kind: "changes"; scope: ChangeScope }
  | DiffQuery;

export interface ChangeSummary extends Pick<Change, "id" | "at" | "session" | "undoneBy" | "directory"> {
  command: string;
  /** The start of the prompt that the agent was answering. */
  prompt?: string;
  /** The first few. */
  files: string[];
  counts: Partial<Record<"added" | "changed" | "deleted", number>>;
}

/** Each is one line of the helper's output. */
export interface Answers {
  holdings: [root: string, holdings: Holdings];
  processes: AgentProcess[];
  fenced: string[];
  changes: ChangeSummary[];
  "work-diff": Diff;
  "change-diff": Diff;
}

export const CHANGES_LISTED = 500;
const FILES_NAMED = 20;

export async function answerQuery(query: Query): Promise<void> {
  const say = (answer: Answers[keyof Answers]): void => print(JSON.stringify(answer));
  switch (query.kind) {
    case "holdings": {
      // Ending by itself, it takes its gits and their scratch folder along.
      const stop = new AbortController();
      process.once("SIGTERM", () => stop.abort());
      const asked = listCheckouts(query.repository).filter(({ root }) => !query.skipped.includes(root));
      return void (await holdingsOf(asked, ({ root }, holdings) => say([root, holdings]), stop.signal));
    }
    case "processes":
      return say(agentProcesses());
    case "fenced": {
      const config = loadConfig();
      const sessions = query.sessions.flatMap((id) => findSession(id) ?? []);
      return say(sessions.filter((session) => fencedWorktree(session, config) !== null).map(({ id }) => id));
    }
    case "changes":
      return say(summariesOf(await changesIn(query.scope)));
    case "work-diff":
      // The diff is finished even when it is no longer wanted, so that git's scratch folder is removed.
      process.once("SIGTERM", () => {});
      return say(await worktreeDiff(query.repository, query.root, query.part));
    case "change-diff":
      return say(changeDiff(changeNumbered(query.id)));
  }
}

/** The main checkout also gets the changes of worktrees that are gone, so that a removal can be undone from there. */
async function changesIn(scope: ChangeScope): Promise<IteratorObject<Change>> {
  const wide = "session" in scope ? scope : { repository: scope.repository };
  await bringUpToDate(wide, [], loadConfig().undoLimit);
  if ("session" in scope) return listChanges(wide);
  const checkouts = listCheckouts(scope.repository);
  const rootOf = ({ checkout, directory }: Change): string | undefined =>
    (
      checkouts.find(({ root }) => root === checkout) ??
      checkouts.findLast(({ root }) => isWithin(directory, root)) ??
      checkouts[0]
    )?.root;
  return listChanges(wide).filter((change) => rootOf(change) === scope.root);
}

function summariesOf(changes: IteratorObject<Change>): ChangeSummary[] {
  const reach = new Reach();
  const listed = changes.filter((change) => reach.includes(change)).take(CHANGES_LISTED);
  return [...listed.map((change) => summaryOf(change, reach))];
}

function summaryOf(change: Change, reach: Reach): ChangeSummary {
  const { id, at, session, undoneBy, directory, checkout, call } = change;
  const files = changedFiles(reach.differencesOf(change));
  const kinds = [...Map.groupBy(files, kindOfChange)];
  return {
    ...{ id, at, session, undoneBy, directory, command: shownCommand(change), prompt: call?.prompt },
    files: files.slice(0, FILES_NAMED).map(({ path }) => shownPath(path, checkout ?? directory)),
    counts: Object.fromEntries(kinds.map(([kind, { length }]) => [kind, length])),
  };
}
