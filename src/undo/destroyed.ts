import { findCheckout } from "../checkout/checkout.ts";
import { ignoredAmong, objectSizes } from "../checkout/files.ts";
import { parentOf } from "../system/byte-paths.ts";
import { basename, pathBelow } from "../system/paths.ts";
import { type ByteString, printable, toBytes, toText } from "../system/text.ts";
import { type Change, listChanges } from "./changes.ts";
import { readContent } from "./contents.ts";
import type { Difference, Entry } from "./entry.ts";

const ASKED_LIMIT = 200;
const LARGEST_TEXT = 4 << 20;
const LOOKED_BACK = 100;
const LARGEST_HASHED = 8 << 20;

/**
 * The one sentence for the model, when a call has deleted or discarded what git has no copy of. Clearing away its own
 * scratch files, or a build's output, is not worth a word.
 */
export function destructionNote(change: Change, discards: boolean, subject: string): string | null {
  if (change.undoes) return null;
  const left = new Set(change.differences.map(({ after }) => after?.content));
  let gone = change.differences.filter(
    ({ before, after }) =>
      before?.kind === "file" && before.size > 0 && before.content && !left.has(before.content) && (discards || !after),
  );
  if (gone.length > 0 && !discards) {
    const own = pathsMadeBy(change);
    gone = gone.filter(({ path }) => !own.has(path));
  }
  const groups = Map.groupBy(gone.slice(0, ASKED_LIMIT), ({ path }) => findCheckout(toText(parentOf(path)))?.root);
  const lost = [...groups].flatMap(([root, files]) => (root === undefined ? files : uncommittedAmong(root, files)));
  if (lost[0] === undefined) return null;
  const more = lost.length > 1 ? ` and ${gone.length > ASKED_LIMIT ? "" : `${lost.length - 1} `}more` : "";
  const files = `${printable(basename(toText(lost[0].path)))}${more}`;
  return `${subject} removed uncommitted work (${files}); if unintended, \`cdsh undo ${change.id} --yes\` brings it back.`;
}

function pathsMadeBy({ id, session }: Change): Set<ByteString> {
  const earlier = listChanges(null)
    .take(LOOKED_BACK)
    .filter((each) => each.id < id && each.session === session && !each.doubt && !each.undoes);
  return new Set(
    earlier.flatMap(({ differences }) => differences.filter(({ before }) => !before).map(({ path }) => path)),
  );
}

function uncommittedAmong(root: string, files: Difference[]): Difference[] {
  const below = ({ path }: Difference): ByteString => pathBelow(path, toBytes(root)) as ByteString;
  const ignored = ignoredAmong(root, files.map(below));
  const work = files.filter((each) => !ignored.has(below(each)) || basename(each.path).startsWith(".env"));
  const ids = work.map(({ before }) => (before && before.size <= LARGEST_HASHED ? blobIds(before) : []));
  const known = objectSizes(root, ids.flat());
  return work.filter((_, index) => !ids[index]?.some((id) => known.has(id)));
}

/** Git's names for a content, in each of the formats that a repository can have, and with git's own line endings. */
export function blobIds({ content = "", size }: Entry): string[] {
  const hashersFor = (length: number) =>
    [new Bun.SHA1(), new Bun.SHA256()].map((each) => each.update(`blob ${length}\0`));
  const hashers = hashersFor(size);
  let text = "";
  readContent(content, (bytes) => {
    for (const hasher of hashers) hasher.update(bytes);
    if (size <= LARGEST_TEXT) text += bytes.toString("latin1");
  });
  if (text.includes("\r\n")) {
    const stored = Buffer.from(text.replaceAll("\r\n", "\n"), "latin1");
    hashers.push(...hashersFor(stored.length).map((hasher) => hasher.update(stored)));
  }
  return hashers.map((hasher) => hasher.digest("hex"));
}
