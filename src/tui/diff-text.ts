import { remembering } from "./filter.ts";
import { displayed, type Tone } from "./text.ts";

// A diff as the helper process sends it: a branch's commits, a summary, and the patch.

/** These start a commit's title, and each further line of its message. */
export const COMMIT_MARK = "* ";
export const MESSAGE_MARK = "| ";

export interface DiffRow {
  /** Already printable. */
  text: string;
  tone: Tone;
  /** The line that it is, or that it is a part of, and where in that line it starts. */
  line: number;
  offset: number;
}

export interface DiffText {
  /** Each line whole, and printable. */
  lines: string[];
  rows: DiffRow[];
  files: { name: string; row: number }[];
}

const TONES: [RegExp, Tone][] = [
  [/^(diff |--- |\+\+\+ |\* )/, "strong"],
  [/^\| /, "plain"],
  [/^\+/, "good"],
  [/^-/, "danger"],
  [/^@@/, "branch"],
  [/^[^ ]/, "quiet"],
];

const GRAPHEMES = new Intl.Segmenter();

export function printableLine(line: string): string {
  return displayed(line.replace(/\r$/, "").replaceAll("\t", "    "));
}

export function toneOf(line: string): Tone {
  return TONES.find(([start]) => start.test(line))?.[1] ?? "plain";
}

/** A line that is wider than `width` goes on in the next rows, which are indented by two columns. */
export const wrappedDiff: (source: string[], width: number) => DiffText = remembering(
  (source: string[], width: number) => {
    const text: DiffText = { lines: source.map(printableLine), rows: [], files: [] };
    for (const [line, whole] of text.lines.entries()) {
      const name = fileStartingAt(text.lines, line);
      if (name !== null) text.files.push({ name, row: text.rows.length });
      const [tone, offsets] = [toneOf(whole), breaksIn(whole, width)];
      for (const [at, offset] of offsets.entries())
        text.rows.push({ text: whole.slice(offset, offsets[at + 1]), tone, line, offset });
    }
    return text;
  },
);

function breaksIn(line: string, width: number): number[] {
  const offsets = [0];
  if (Bun.stringWidth(line) <= width) return offsets;
  const isPlain = /^[ -~]*$/.test(line);
  const cells = isPlain ? [...line].map((segment, index) => ({ segment, index })) : GRAPHEMES.segment(line);
  let room = width;
  for (const { segment, index } of cells) {
    const needed = isPlain ? 1 : Bun.stringWidth(segment);
    if (needed > room) {
      offsets.push(index);
      room = Math.max(width - 2, 2);
    }
    room -= needed;
  }
  return offsets;
}

/** A file's part starts at its `diff` line where it has one, as a binary or renamed file does, and otherwise at `---`. */
function fileStartingAt(lines: string[], at: number): string | null {
  const [line = "", next = "", third = ""] = lines.slice(at, at + 3);
  const plain = (path: string): string => path.trim().replace(/^"?[ab]\/|"$/g, "");
  if (line.startsWith("diff --git ")) return plain(line.slice(line.search(/ "?b\//) + 1));
  if (!line.startsWith("--- ") || !next.startsWith("+++ ") || !third.startsWith("@@")) return null;
  const header = lines.slice(Math.max(at - 7, 0), at);
  if (header.findLast((each) => /^(diff --git |[-+ @]|Binary )/.test(each))?.startsWith("diff --git ")) return null;
  return plain((next === "+++ /dev/null" ? line : next).slice(4));
}

/** Any case matches, unless the text has a capital letter. */
export function matchesIn(line: string, search: string): { start: number; end: number }[] {
  if (search === "") return [];
  const pattern = new RegExp(RegExp.escape(displayed(search)), search === search.toLowerCase() ? "gi" : "g");
  return [...line.matchAll(pattern)].map(({ index, 0: found }) => ({ start: index, end: index + found.length }));
}
