import { createTwoFilesPatch, OMIT_HEADERS } from "diff";
import { errorMessage } from "../system/errors.ts";
import { type Change, type ChangedFile, changedFiles } from "./changes.ts";
import { wholeContent } from "./contents.ts";
import { describeGap, type Entry, hasSameContent } from "./entry.ts";
import { describeSize } from "./size.ts";
import { shownPath } from "./wording.ts";

const LARGEST_SHOWN = 2 << 20;
const LONGEST_DIFF_MS = 2000;

/** A unified diff, a file at a time. Its lines are the files' own text, so a terminal needs them made printable. */
export function* diffLines(change: Change, base: string): Generator<string> {
  for (const file of changedFiles(change.differences)) {
    const { before, after } = file;
    const name = shownPath(file.path, base);
    yield `--- ${before ? name : "/dev/null"}`;
    yield `+++ ${after ? name : "/dev/null"}`;
    if (before && after && (before.kind !== after.kind || before.mode !== after.mode))
      yield `# was ${describeEntry(before)}, now ${describeEntry(after)}`;
    if (!(before && after && hasSameContent(before, after))) yield* contentLines(file);
  }
}

function contentLines({ before, after }: ChangedFile): string[] {
  const sides = [before, after].filter((entry) => entry !== null);
  const gap = sides.find((entry) => entry.gap)?.gap;
  if (gap) return [`# not kept: ${describeGap(gap)}`];
  const sizes = sides.map(({ size }) => describeSize(size)).join(" to ");
  if (sides.some(({ size }) => size > LARGEST_SHOWN)) return [`# too large to show: ${sizes}`];
  try {
    const contents = [before, after].map((entry) => (entry?.content ? wholeContent(entry.content) : Buffer.alloc(0)));
    if (contents.some((bytes) => bytes.includes(0))) return [`# binary: ${sizes}`];
    const [old = "", now = ""] = contents.map(String);
    const options = { context: 3, timeout: LONGEST_DIFF_MS, headerOptions: OMIT_HEADERS };
    const patch = createTwoFilesPatch("", "", old, now, undefined, undefined, options);
    const kind =
      sides.length === 1 && (sides[0]?.kind !== "file" || old === now) ? [`# ${describeEntry(sides[0] as Entry)}`] : [];
    return [...kind, ...(patch?.split("\n").filter(Boolean) ?? [`# too different to show: ${sizes}`])];
  } catch (error) {
    return [`# ${errorMessage(error)}`];
  }
}

function describeEntry({ kind, mode }: Entry): string {
  return kind === "link" ? "a link" : `a ${kind} of mode ${mode.toString(8)}`;
}
