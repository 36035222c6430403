import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { findCheckout } from "../../checkout/checkout.ts";
import { blobsAt, ignoredAmong } from "../../checkout/files.ts";
import { isRelated, recordOf } from "../../session/activity/presence.ts";
import { raw, upwardsFrom } from "../../system/byte-paths.ts";
import { attempt } from "../../system/errors.ts";
import { stat } from "../../system/files.ts";
import { isWithin, pathBelow } from "../../system/paths.ts";
import { type ByteString, printable, toBytes, toText } from "../../system/text.ts";
import { isScratchRepository } from "../own-checkouts.ts";
import { ownersOf } from "../ownership.ts";
import { type Difference, inodeOf, isUncovered } from "../scan/entry.ts";
import { idOf } from "../store/contents.ts";
import { OUTSIDE_CHECKOUTS } from "../store/layout.ts";
import { objectsIn } from "../store/objects.ts";
import { type Change, changedFiles, changesIn } from "../timeline/changes.ts";
import { readRecords } from "../timeline/log.ts";
import { type CallFile, openCallsIn } from "../timeline/open-calls.ts";
import { differencesOf, type LogRecord, type StoredRecord } from "../timeline/record.ts";
import type { Note } from "../timeline/request.ts";

// The notes that the model gets after a call. Each costs tokens, so its own reverts and scratch files get no note.

type AnyRecord = LogRecord | StoredRecord;

const MAX_GIT_LOOKUPS = 200;
const MAX_COMPARED_BYTES = 1 << 20;
const MAX_UNDOS_ADVISED = 3;
const MAX_REMEMBERED_VERSIONS = 1000;

/** The versions that a session wrote whole, as by `>`. When it writes them again, git need not be asked whose they were. */
const writtenWhole = new Set<string>();

/** `records` are the call's own in one timeline and its repositories. `subject` is how the notes refer to the call. */
export function notesOn(call: CallFile, records: AnyRecord[], subject: string): Note[] {
  // A checkpoint during the call may have split it into several changes. They are newest first.
  const parts = changesIn(records);
  const [newest] = parts;
  if (newest === undefined) return [];
  if (parts.length === 1) return notesOnChange(call, records, { change: newest, parts }, subject);
  const [whole = newest] = changesIn(records.map((record) => ({ ...record, id: newest.id })));
  const notes = notesOnChange(call, records, { change: whole, parts }, subject);
  // Joining the parts hides the versions between them, which may be somebody's saves.
  return notes.length > 0 ? notes : notesOnChange(call, records, { change: newest, parts: [newest] }, subject);
}

/** `parts` are the listed changes that make up `change`. */
function notesOnChange(
  call: CallFile,
  records: AnyRecord[],
  { change, parts }: { change: Change; parts: Change[] },
  subject: string,
): Note[] {
  const lost = lostForGood(call, change);
  const strayWrites = writtenElsewhere(call, change);
  const removed = strayWrites.length > 0 ? [] : removedWork(call, change, revertedByGit(call, records, change));
  const worktrees = unsavedWorktrees(call, change);
  const losses = [
    lost.length > 0 && `${subject} destroyed ${describeFiles(lost, call.root)}, of which undo has no copy.`,
    worktrees.length > 0 &&
      `${subject} removed the worktree ${describeFiles(worktrees, call.root)}, which it did not name. Undo has its files only if an agent has worked there: see \`cdsh changes --all\`.`,
  ];
  const recoverable = [
    strayWrites.length > 0 && strayNote(call, records, strayWrites, subject, undoCommand(parts, strayWrites)),
    removed.length > 0 &&
      `${subject} removed uncommitted work (${describeFiles(removed, "")}); if unintended, ${undoCommand(parts, removed)} brings it back.`,
    hasRemovedRepository(call, records, change) &&
      `${subject} removed the repository's history; if unintended, ${undoCommand(parts, change.differences)} brings it back.`,
    call.traits.includes("shreds") &&
      "a copy of what was shredded is stored for undo. The user can erase it with `cdsh changes --forget PATH`.",
  ];
  const notes = (texts: (string | false)[], isLoss: boolean): Note[] =>
    texts.filter((text) => text !== false).map((text) => ({ text, isLoss }));
  return [...notes(losses, true), ...notes(recoverable, false)];
}

/**
 * The command, in backticks, that takes a call back as far as the first part that changed one of `files`. The later
 * parts go first, since they have overwritten some of its files.
 */
function undoCommand(parts: Change[], files: Difference[]): string {
  const paths = new Set(files.map(({ path }) => path));
  const oldest = parts.findLastIndex(({ differences }) => differences.some(({ path }) => paths.has(path)));
  const ids = parts.slice(0, Math.max(oldest, 0) + 1).map(({ id }) => id);
  const targets = ids.length > MAX_UNDOS_ADVISED ? [`${ids.at(-1)} --since`] : ids;
  return `\`${targets.map((target) => `cdsh undo ${target} --yes`).join("; ")}\``;
}

/**
 * The note about writes in another checkout. Where the call mentioned none of the files, the user may just have saved
 * them.
 */
function strayNote(
  { root, home }: CallFile,
  records: AnyRecord[],
  strayWrites: Difference[],
  subject: string,
  undo: string,
): string {
  const named = new Set(
    records
      .filter(({ isNamed }) => isNamed)
      .flatMap(differencesOf)
      .map(({ path }) => path),
  );
  const namedWrites = strayWrites.filter(({ path }) => named.has(path));
  const where = `in ${printable(root)}, another checkout of this repository`;
  const opening =
    namedWrites.length > 0
      ? `${subject} changed ${describeFiles(namedWrites, root)} ${where}`
      : `${describeFiles(strayWrites, root)} changed ${where}, while ${subject} ran`;
  const pathHint =
    namedWrites.length > 0 && namedWrites.length < strayWrites.length
      ? ` Other files changed there too, which may be the user's work; --path takes only some.`
      : "";
  const condition = namedWrites.length > 0 ? "If unintended" : "That may be the user's work. If it was this call's";
  return `${opening}. This session's is ${printable(home ?? "")}. ${condition}, ${undo} takes that back.${pathHint}`;
}

function describeFiles([first, ...rest]: Difference[], root: string): string {
  const path = toText(first?.path ?? "");
  const name =
    root !== OUTSIDE_CHECKOUTS && path !== root && isWithin(path, root) ? pathBelow(path, root) : basename(path);
  if (rest.length === 0) return printable(name);
  // A list may have been cut at `MAX_GIT_LOOKUPS`, and its true length is then unknown.
  return `${printable(name)} and ${rest.length < MAX_GIT_LOOKUPS - 1 ? `${rest.length} more` : "more"}`;
}

/**
 * The files that the call destroyed with no copy. Those that it named were saved separately, and a file that only grew
 * or moved is not lost.
 */
function lostForGood({ targets, root }: CallFile, { differences }: Change): Difference[] {
  const named = new Set(targets);
  const survivors = new Set(differences.map(({ after }) => after?.identity));
  return differences.filter(({ path, before, after }) => {
    if (before === null || !isUncovered(before.skipped) || survivors.has(before.identity)) return false;
    const isSavedAsTarget = root !== OUTSIDE_CHECKOUTS && upwardsFrom(path).some((each) => named.has(each));
    if (isSavedAsTarget) return false;
    return after === null || after.size < before.size || inodeOf(after) !== inodeOf(before);
  });
}

/**
 * The nested worktrees that the call removed unsaved. Each has a timeline of its own, where the call was open only if
 * its text showed the path.
 */
function unsavedWorktrees({ origin }: CallFile, { differences }: Change): Difference[] {
  const survivors = new Set(differences.map(({ after }) => after?.identity));
  return differences.filter(({ path, before, after }) => {
    if (before?.skipped !== "checkout" || after !== null || survivors.has(before.identity)) return false;
    const calls = [
      ...openCallsIn(toText(path)).map((each) => each.origin),
      ...readRecords(toText(path)).map(({ call }) => call),
    ];
    return !calls.some((each) => each?.name === origin.name);
  });
}

/** The files that a session in a linked worktree changed in another checkout of the same repository. */
function writtenElsewhere({ root, home, targets, traits }: CallFile, { differences }: Change): Difference[] {
  const [changedCheckout, own] = [root, home].map((each) => (each ? findCheckout(each) : null));
  if (!changedCheckout || !own) return [];
  const isSiblingCheckout =
    changedCheckout.root !== own.root && changedCheckout.commonDirectory === own.commonDirectory;
  const isInMainCheckout = own.gitDirectory === own.commonDirectory;
  if (!isSiblingCheckout || isInMainCheckout) return [];
  const inside = differences.filter(
    ({ path }) => isWithin(path, toBytes(root)) && !isWithin(path, toBytes(own.commonDirectory)),
  );
  // A write that the command's text shows has been stopped once already, so it needs no note.
  return traits.includes("git") || targets.length > 0 ? [] : changedFiles(inside);
}

function hasRemovedRepository(
  { root, origin }: CallFile,
  records: AnyRecord[],
  { differences, pruned }: Change,
): boolean {
  const record = recordOf(origin.session ?? "");
  const isGone = differences.some(({ path, after }) => after === null && path === `${toBytes(root)}/.git/HEAD`);
  const isReplaced =
    pruned.length > 0 &&
    (differences.some(({ path }) => path.startsWith(`${toBytes(root)}/.git/refs/`)) ||
      records.some(({ moves }) => moves?.some(({ isLossy }) => isLossy)));
  return (isGone || isReplaced) && !(record && isScratchRepository(record, root));
}

/** Whether the file still begins with all that it held before, as after `>>`. */
function wasOnlyAppendedTo({ path, before, after }: Difference): boolean {
  if (before === null || after?.kind !== "file" || after.size <= before.size || after.size > MAX_COMPARED_BYTES)
    return false;
  return attempt(() => idOf(readFileSync(raw(path)).subarray(0, before.size))) === before.content;
}

/**
 * The destroyed files that git has no copy of, and that were another's work, or that the call deleted without naming
 * them.
 */
function removedWork(
  { root, origin, traits, targets, repositories }: CallFile,
  change: Change,
  reverted: Set<ByteString>,
): Difference[] {
  const survivingContents = new Set(change.differences.map(({ after }) => after?.content));
  const named = new Set(targets);
  const isDestroyed = ({ path, before, after }: Difference): boolean =>
    before?.kind === "file" &&
    before.size > 0 &&
    before.content !== undefined &&
    !survivingContents.has(before.content) &&
    !/\/\.git(\/|$)/.test(path) &&
    (after === null ||
      traits.includes("discards") ||
      reverted.has(path) ||
      (traits.includes("redirects") && named.has(path)));
  const keyOf = (path: ByteString, content: string | undefined): string => `${origin.session}\0${path}\0${content}`;
  const replacesOwnWrite = ({ path, before }: Difference): boolean =>
    named.has(path) && writtenWhole.has(keyOf(path, before?.content));
  let destroyed: Difference[] = change.differences
    .filter((each) => isDestroyed(each) && !replacesOwnWrite(each))
    .slice(0, MAX_GIT_LOOKUPS);
  if (writtenWhole.size > MAX_REMEMBERED_VERSIONS) writtenWhole.clear();
  if (traits.includes("redirects") && named.size === 1)
    for (const { path, after } of change.differences)
      if (named.has(path)) writtenWhole.add(keyOf(path, after?.content));
  const record = destroyed.length > 0 ? recordOf(origin.session ?? "") : null;
  if (record === null || (root !== OUTSIDE_CHECKOUTS && isScratchRepository(record, root))) return [];
  for (const repository of repositories) {
    const ids = destroyed.map(({ before }) => before?.content as string);
    const inGit = objectsIn(repository, ids);
    destroyed = destroyed.filter(({ before }) => !inGit.has(before?.content as string));
  }
  destroyed = withoutIgnored(root, destroyed).filter((each) => !wasOnlyAppendedTo(each));
  if (destroyed.length === 0) return [];
  const records = readRecords(root).filter(({ call }) => call?.name !== origin.name);
  const owners = ownersOf(
    root,
    destroyed.map(({ path, before }) => ({ path, entry: before })),
    { records, skipsCommitted: true },
  );
  return destroyed.filter(({ path, after }, index) => {
    const authors = owners[index] ?? [];
    const isOwn = authors.every(
      ({ call, others }) => call?.session && others.length === 0 && isRelated(record, call.session),
    );
    const isSure = authors.every(({ mayBeUsers }) => !mayBeUsers);
    if (authors.length === 0 || (isOwn && named.has(path))) return false;
    return !isOwn || !isSure || after === null;
  });
}

/** The files that match HEAD again, after git has run in a call whose text shows no discarding command. */
function revertedByGit(
  { root, origin, traits }: CallFile,
  records: AnyRecord[],
  { differences }: Change,
): Set<ByteString> {
  const checkout = root === OUTSIDE_CHECKOUTS ? null : findCheckout(root);
  const hasRunGit = traits.includes("git") || (stat(`${checkout?.gitDirectory}/index`)?.mtimeMs ?? 0) >= origin.at;
  if (checkout?.root !== root || !hasRunGit || traits.includes("discards")) return new Set();
  const changed = differences
    .filter(({ path, before, after }) => before?.content && after?.content && isWithin(path, toBytes(root)))
    .slice(0, MAX_GIT_LOOKUPS);
  if (changed.length === 0 || records.some(({ moves }) => moves)) return new Set();
  const relativePath = ({ path }: Difference): ByteString => pathBelow(path, toBytes(root));
  const inHead = blobsAt(root, ["HEAD"], changed.map(relativePath));
  const reverted = changed.filter((each) => inHead.get(relativePath(each))?.has(each.after?.content ?? ""));
  return new Set(reverted.map(({ path }) => path));
}

/** Leaves out ignored files, since a build's output is not worth a note. `.env` files stay. */
function withoutIgnored(root: string, files: Difference[]): Difference[] {
  if (files.length === 0 || root === OUTSIDE_CHECKOUTS || findCheckout(root)?.root !== root) return files;
  const relativePath = ({ path }: Difference): ByteString => pathBelow(path, toBytes(root));
  const ignored = ignoredAmong(root, files.map(relativePath));
  return files.filter((each) => !ignored.has(relativePath(each)) || basename(each.path).startsWith(".env"));
}
