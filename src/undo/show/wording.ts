import { findSession } from "../../session/session.ts";
import { shortId } from "../../session/short-ids.ts";
import { attempt } from "../../system/errors.ts";
import { isWithin, pathBelow } from "../../system/paths.ts";
import { type ByteString, counted, printable, suggestedWord, toBytes, toText } from "../../system/text.ts";
import { missingStashes, needingFetch } from "../restore/git-side.ts";
import { reversalOfLanding } from "../restore/landings.ts";
import type { UndoPlan } from "../restore/plan.ts";
import { describeSkip, isUncovered } from "../scan/entry.ts";
import { type Change, type ChangedPath, changedFiles, kindOfChange } from "../timeline/changes.ts";
import type { GitLoss } from "../timeline/record.ts";

// Changes and plans as plain lines. Each is safe to print on a terminal.

const MAX_COMMAND_LENGTH = 100;
const PATHS_SUGGESTED = 5;

/** Relative to `base` where it lies below. A byte that is not UTF-8 is shown by its number. */
export function shownPath(path: ByteString, base: string): string {
  const shortPath = (isWithin(path, toBytes(base)) && pathBelow(path, toBytes(base))) || path;
  if (toBytes(toText(shortPath)) === shortPath) return printable(toText(shortPath));
  return printable(shortPath.replace(/[\x80-\xff]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16)}`));
}

export function shownCommand({ call }: Change): string {
  const line = (call?.command ?? "(between calls)").trim().replace(/\s*\n\s*/g, " ⏎ ");
  return printable(
    line.length > MAX_COMMAND_LENGTH ? `${line.slice(0, MAX_COMMAND_LENGTH - 1).toWellFormed()}…` : line,
  );
}

/** Names a change's author, by title too where the session is still known. */
function nameOfAuthor(session: string | null): string {
  if (session === null) return "the user";
  const title = attempt(() => findSession(session))?.record.adapter.title;
  return printable(title ? `${JSON.stringify(title)} (${shortId(session)})` : `session ${session}`);
}

export function authorOf({ call, session }: Change): string {
  return call === null ? "the user or a background job" : nameOfAuthor(session);
}

/** At most `limit` files, and how many more there are. */
export function fileLines(differences: ChangedPath[], base: string, limit: number): string[] {
  const files = ownFilesFirst(changedFiles(differences));
  return atMost(files, limit, (file) => {
    const { path, before } = file;
    const remark = before?.skipped && isUncovered(before.skipped) ? `  (no copy: ${describeSkip(before.skipped)})` : "";
    return `${kindOfChange(file).padEnd(7)}  ${shownPath(path, base)}${remark}`;
  });
}

/** A removed worktree's own files matter more than git's records of it. */
function ownFilesFirst<Each extends { path: string }>(files: Each[]): Each[] {
  const isInGitDirectory = ({ path }: Each): boolean => path.includes("/.git/");
  return [...files.filter((each) => !isInGitDirectory(each)), ...files.filter(isInGitDirectory)];
}

/** Remarks on how exact a change's record is, and on what it holds beside files. */
export function remarksOn({ notes, differences, isPartial, droppedStashes, pruned }: Change): string[] {
  const sharers = new Set(differences.flatMap(({ sharedWith }) => sharedWith ?? []));
  return [
    ...notes,
    ...(sharers.size > 0
      ? [`Some of this may have been done at the same time by ${[...sharers].map(nameOfAuthor).join(" or ")}.`]
      : []),
    ...(isPartial ? ["This undo took back only a part."] : []),
    ...droppedStashes.map(({ subject }) => `It dropped the stash ${printable(JSON.stringify(subject))}.`),
    ...(pruned.length > 0 ? ["It deleted some of git's objects."] : []),
  ];
}

function gitCommand({ root, args }: GitLoss, base: string): string {
  return ["git", ...(root === base ? [] : ["-C", root]), ...args].map(suggestedWord).join(" ");
}

/** The git commands that take back what a change did to branches, as the repository is now. */
export function gitCommandsOf(change: Change, base: string): string[] {
  return (reversalOfLanding(change)?.commands ?? change.losses).map((loss) => gitCommand(loss, base));
}

/** What an undo is about to do. */
export function planLines(plan: UndoPlan, base: string, limit: number): string[] {
  const { changes, paths, isPartial } = plan;
  // The keys say what the undo does to the disk: a file that it adds is one that it restores.
  const verbs = { added: "restore", changed: "revert", deleted: "remove" };
  const stashes = isPartial ? [] : missingStashes(changes);
  const hasObjects = !isPartial && changes.some(({ pruned }) => pruned.length > 0);
  return [
    ...atMost(changes, limit, (change) => `Undo ${change.id}: ${shownCommand(change)}`),
    ...atMost(
      ownFilesFirst(changedFiles(paths)),
      limit,
      (file) => `${(file.merged ? "merge" : verbs[kindOfChange(file)]).padEnd(7)}  ${shownPath(file.path, base)}`,
    ).map(indented),
    ...stashes.map(({ subject }) => indented(`restore  the stash ${printable(JSON.stringify(subject))}`)),
    ...(hasObjects ? [indented("restore  git's objects")] : []),
    ...leftAloneLines(plan, base, limit),
    ...new Set(changes.flatMap(({ notes }) => notes)),
  ];
}

/** The lines about what an undo leaves, and the command that would restore that too. */
export function leftAloneLines({ changes, left }: UndoPlan, base: string, limit: number): string[] {
  const changeArguments = `${changes.at(-1)?.id}${changes.length > 1 ? " --since" : ""}`;
  const commands = (["--path", "--force"] as const).flatMap((option) => {
    const paths = left
      .filter((each) => each.option === option)
      .map(({ path }) => toText(isWithin(path, toBytes(base)) ? pathBelow(path, toBytes(base)) || "." : path));
    if (paths.length === 0) return [];
    const pathOptions =
      paths.length > PATHS_SUGGESTED
        ? ["--path PATH"]
        : paths.map((path) => `--path ${suggestedWord(path.startsWith("-") ? `./${path}` : path)}`);
    const command = ["cdsh undo", changeArguments, ...pathOptions, ...(option === "--force" ? [option] : [])].join(" ");
    return `To restore ${paths.length === 1 ? "that file" : counted(paths.length, "file")} too: ${command}`;
  });
  return [
    ...atMost(left, limit, ({ path, why }) => `leave    ${shownPath(path, base)} (${why})`).map(indented),
    ...commands,
  ];
}

/** The git commands that would move branches back or fetch objects, which undo never does itself. */
export function gitLines(plan: UndoPlan, base: string): string[] {
  const fetches = needingFetch(plan).map((root) => ({ root, args: ["fetch", "--all", "--refetch"] }));
  // A revert cannot follow an undo, since git refuses to overwrite the restored files.
  const changes = plan.changes.filter((change) => !reversalOfLanding(change)?.obstacle);
  const commands = [
    ...fetches.map((fetch) => gitCommand(fetch, base)),
    ...changes.flatMap((change) => gitCommandsOf(change, base)),
  ].map(indented);
  return commands.length > 0 ? ["Undo moves no branch. To bring back git's side too:", ...commands] : [];
}

export function indented(line: string): string {
  return `  ${line}`;
}

/** The lines for the first `limit` items, then a count of the rest. A single further item is shown, not counted. */
export function atMost<Each>(all: Each[], limit: number, lineOf: (each: Each) => string): string[] {
  return all.length > limit + 1
    ? [...all.slice(0, limit).map(lineOf), `and ${all.length - limit} more`]
    : all.map(lineOf);
}
