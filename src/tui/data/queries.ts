import { listCheckouts } from "../../checkout/listing.ts";
import { fencedWorktree } from "../../guard/fence.ts";
import { type AgentProcess, agentProcesses } from "../../session/agent-processes.ts";
import { loadConfig } from "../../session/config.ts";
import { findSession } from "../../session/session.ts";
import { CdshError } from "../../system/errors.ts";
import { isWithin } from "../../system/paths.ts";
import { print } from "../../system/stdio.ts";
import { toText } from "../../system/text.ts";
import { bringUpToDate, changeNumbered, listChanges } from "../../undo/history.ts";
import { diffLines } from "../../undo/show/diff.ts";
import { Reach } from "../../undo/show/reach.ts";
import { fileLines, gitCommand, remarksOn, shownCommand, shownPath } from "../../undo/show/wording.ts";
import { type Change, changedFiles, kindOfChange } from "../../undo/timeline/changes.ts";
import { type Holdings, holdingsOf, reviewOf } from "../../worktree/list.ts";
import { COMMIT_MARK, MESSAGE_MARK } from "../diff-text.ts";

// The helper process's side. Whatever starts git or touches a checkout is asked here, where no key waits for it.

export type ChangeScope = { session: string } | { repository: string; root: string };

export type Query =
  /** `skipped` are checkouts that did not answer before. */
  | { kind: "holdings"; repository: string; roots: string[]; skipped: string[] }
  | { kind: "processes" }
  | { kind: "fenced"; sessions: string[] }
  | { kind: "changes"; scope: ChangeScope }
  | DiffQuery;

export type DiffQuery = { kind: "work-diff"; repository: string; root: string } | { kind: "change-diff"; id: number };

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
  "work-diff": string[];
  "change-diff": string[];
}

export const CHANGES_LISTED = 500;
const FILES_NAMED = 20;
const DIFF_LINES = 20_000;
const LINE_LENGTH = 10_000;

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
      process.once("SIGTERM", () => {});
      return say(bounded(await workLines(query.repository, query.root), "cdsh worktree diff"));
    case "change-diff":
      return say(bounded(changeLines(changeNumbered(query.id)), `cdsh changes ${query.id}`));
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

async function workLines(repository: string, root: string): Promise<string[]> {
  const checkout = listCheckouts(repository).find((each) => each.root === root);
  if (!checkout) throw new CdshError("the repository no longer lists this worktree.");
  const { commits, patch } = await reviewOf(checkout, ["--stat=76", "--patch"]);
  const text = patch.toString();
  const log = commits.flatMap(({ id, author, message }) => {
    const [title, ...body] = message.trim().split("\n");
    return [
      `${COMMIT_MARK}${id.slice(0, 7)} ${title} (${author})`,
      ...body.filter(Boolean).map((line) => `${MESSAGE_MARK}        ${line}`),
    ];
  });
  // Object ids, and a name that the next two lines repeat, would take the room of what has changed.
  const shown = text.replace(/(?<=\n)(diff --git .*\n(?=index .*\n--- )|index .*\n)/g, "");
  const lines = text === "" ? [] : shown.trimEnd().split("\n", DIFF_LINES + 1);
  return [...log, ...(log.length > 0 ? [""] : []), ...lines];
}

function* changeLines(change: Change): Generator<string> {
  const [base, reach] = [change.checkout ?? change.directory, new Reach()];
  const differences = reach.includes(change) ? reach.differencesOf(change) : [];
  yield* remarksOn(change).map((line) => `# ${line}`);
  yield* change.losses.map((loss) => `# To take back git's side: ${gitCommand(loss, "")}`);
  yield* fileLines(differences, base, FILES_NAMED).map((line) => ` ${line}`);
  yield "";
  // Inside an agent's command, the host's own denials are not known here.
  const patch = diffLines(differences, {
    base,
    repositories: change.repositories,
    withheld: reach.withheld(change, () => true),
  });
  yield* patch.map(toText).filter((line) => !line.startsWith("diff --git "));
}

function bounded(all: Iterable<string>, command: string): string[] {
  const lines = [...Iterator.from(all).take(DIFF_LINES + 1)].map((line) =>
    (line.length > LINE_LENGTH ? `${line.slice(0, LINE_LENGTH)}…` : line).toWellFormed(),
  );
  return lines.length > DIFF_LINES ? lines.with(-1, `# \`${command}\` shows the rest.`) : lines;
}
