import { findCheckout } from "../checkout/checkout.ts";
import { objectSizes } from "../checkout/files.ts";
import { parentOf } from "../system/byte-paths.ts";
import { basename } from "../system/paths.ts";
import { printable, toText } from "../system/text.ts";
import type { Change } from "./changes.ts";
import { readContent } from "./contents.ts";
import type { Entry } from "./entry.ts";

const ASKED_LIMIT = 200;
const LARGEST_TEXT = 4 << 20;

/** The one sentence for the model, when a call has deleted or discarded what git has no copy of. */
export function destructionNote(change: Change, discards: boolean): string | null {
  const left = new Set(change.differences.map(({ after }) => after?.content));
  const gone = change.differences.filter(
    ({ before, after }) =>
      before?.kind === "file" && before.size > 0 && before.content && !left.has(before.content) && (discards || !after),
  );
  const lost = [
    ...Map.groupBy(gone.slice(0, ASKED_LIMIT), ({ path }) => findCheckout(toText(parentOf(path)))?.root),
  ].flatMap(([root, files]) => {
    if (root === undefined) return files;
    const ids = files.map(({ before }) => blobIds(before as Entry));
    const known = objectSizes(root, ids.flat());
    return files.filter((_, index) => !ids[index]?.some((id) => known.has(id)));
  });
  if (lost[0] === undefined) return null;
  const more = lost.length > 1 ? ` and ${gone.length > ASKED_LIMIT ? "" : `${lost.length - 1} `}more` : "";
  const files = `${printable(basename(toText(lost[0].path)))}${more}`;
  return `that removed uncommitted work (${files}); if unintended, \`cdsh undo ${change.id} --yes\` brings it back.`;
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
