import { createTwoFilesPatch, OMIT_HEADERS } from "diff";
import { errorMessage } from "../../system/errors.ts";
import { isWithin, pathBelow } from "../../system/paths.ts";
import { type ByteString, toBytes } from "../../system/text.ts";
import { type Difference, describeSkip, type Entry, hasSameContent } from "../scan/entry.ts";
import { EMPTY } from "../store/contents.ts";
import { ContentReader } from "../store/reader.ts";
import { type ChangedPath, changedFiles, kindOfChange } from "../timeline/changes.ts";
import { binaryPatch } from "./binary-patch.ts";
import { describeSize } from "./size.ts";

// A change as a patch that `git apply` takes. What git cannot apply is a line that starts with `#`, which it passes over.

const MAX_SHOWN_BYTES = 2 << 20;
const DIFF_TIMEOUT_MS = 2000;
const ESCAPES: Record<string, string> = { "\t": "t", "\n": "n", '"': '"', "\\": "\\" };

export interface DiffOptions {
  /** Paths below this folder are shown relative to it. */
  base: string;
  repositories: string[];
  /** Why the reader is not shown a file's content. */
  withheld?(path: ByteString): string | undefined;
  /** Includes patches for binary files. Without it, each gets a one-line remark. */
  withBinaries?: boolean;
}

/** The lines hold the files' own bytes, one character each. A terminal needs them made printable. */
export function* diffLines(
  differences: ChangedPath[],
  { base, repositories, withheld, withBinaries = false }: DiffOptions,
): Generator<ByteString> {
  const files = changedFiles(differences);
  const reader = new ContentReader(repositories);
  const top = toBytes(base);
  const sides = files.flatMap(({ before, after }) => [before, after]).filter((entry) => entry !== null);
  reader.expect(sides.filter(({ size }) => size <= MAX_SHOWN_BYTES));
  for (const file of files) {
    const { path, before, after } = file;
    const name = (isWithin(path, top) && pathBelow(path, top)) || path;
    const reason = withheld?.(path) ?? reasonNotShown(file);
    const patch = (old: Entry | null, now: Entry | null) =>
      patchOf(name, old, now, reader, withBinaries) as ByteString[];
    if (reason) yield `# ${quoted(name)}, ${kindOfChange(file)}: ${reason}` as ByteString;
    // To git, a change of kind is a deletion and an addition.
    else if (before && after && before.kind !== after.kind) yield* [...patch(before, null), ...patch(null, after)];
    else yield* patch(before, after);
  }
}

function reasonNotShown({ before, after }: Difference): string | undefined {
  const sides = [before, after].filter((entry) => entry !== null);
  const skipped = sides.find((entry) => entry.skipped)?.skipped;
  if (skipped) return skipped === "repository" ? describeSkip(skipped) : `no copy (${describeSkip(skipped)})`;
  return sides.some(({ size }) => size > MAX_SHOWN_BYTES) ? `too large to show: ${sizesOf(before, after)}` : undefined;
}

function patchOf(
  name: string,
  before: Entry | null,
  after: Entry | null,
  reader: ContentReader,
  withBinaries: boolean,
): string[] {
  const remark = (text: string): string[] => [`# ${quoted(name)}: ${text}`];
  const modes = [before, after].flatMap((entry) => entry?.mode.toString(8) ?? []).join(" to ");
  if ((before ?? after)?.kind === "folder")
    return remark(`a folder of mode ${modes}, ${before && after ? "changed" : before ? "deleted" : "added"}`);
  const [old, now] = [`a/${name}`, `b/${name}`].map((each) => quoted(each.replace(/^(.\/)\//, "$1")));
  const head = [`diff --git ${old} ${now}`, ...modeLines(before, after)];
  // Git's mode lines show only the executable bit, so any other change of mode becomes a remark.
  const modeRemark = before && after && before.mode !== after.mode && head.length === 1 ? remark(`mode ${modes}`) : [];
  if (before && after && hasSameContent(before, after)) return head.length > 1 ? head : modeRemark;
  try {
    const [from = "", to = ""] = [before, after].map((entry) =>
      reader.whole(entry?.content ?? EMPTY).toString("latin1"),
    );
    if (from.includes("\0") || to.includes("\0")) {
      if (!withBinaries) return remark(`binary, ${sizesOf(before, after)}`);
      const ids = [before, after].map((entry) => entry?.content ?? "0".repeat(EMPTY.length));
      return [
        ...head,
        `index ${ids.join("..")}`,
        ...binaryPatch(Buffer.from(from, "latin1"), Buffer.from(to, "latin1")),
      ];
    }
    const patch = createTwoFilesPatch("", "", from, to, undefined, undefined, {
      context: 3,
      timeout: DIFF_TIMEOUT_MS,
      headerOptions: OMIT_HEADERS,
    });
    if (patch === undefined) return remark(`too different to show: ${sizesOf(before, after)}`);
    // A tab ends a name that has a space in it.
    const end = name.includes(" ") ? "\t" : "";
    const names = [`--- ${before ? old + end : "/dev/null"}`, `+++ ${after ? now + end : "/dev/null"}`];
    return [...modeRemark, ...head, ...(from === to ? [] : [...names, ...patch.split("\n").filter(Boolean)])];
  } catch (error) {
    return remark(errorMessage(error));
  }
}

function modeLines(before: Entry | null, after: Entry | null): string[] {
  const [old, now] = [before, after].map(
    (entry) => entry && (entry.kind === "link" ? "120000" : entry.mode & 0o100 ? "100755" : "100644"),
  );
  if (old && now) return old === now ? [] : [`old mode ${old}`, `new mode ${now}`];
  return [old ? `deleted file mode ${old}` : `new file mode ${now}`];
}

/** As git quotes a name. */
function quoted(name: string): string {
  const escaped = name.replace(
    /[\x00-\x1f"\\\x7f]/g,
    (byte) => `\\${ESCAPES[byte] ?? byte.charCodeAt(0).toString(8).padStart(3, "0")}`,
  );
  return escaped === name ? name : `"${escaped}"`;
}

function sizesOf(...sides: (Entry | null)[]): string {
  return sides.flatMap((entry) => (entry ? describeSize(entry.size) : [])).join(" to ");
}
