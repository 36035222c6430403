import { type DiffLine, MESSAGE_INDENT } from "../data/protocol.ts";
import { displayed, displayedLine } from "../text.ts";
import { memoizeLast } from "./memoize.ts";

// Lays a diff out in rows of the screen's width, and searches it.

export interface DiffRow {
  line: DiffLine;
  lineIndex: number;
  /** The part of the line's text that this row shows, and where in that text it starts. */
  text: string;
  offset: number;
}

export interface DiffText {
  rows: DiffRow[];
  files: { line: DiffLine; row: number }[];
}

const GRAPHEMES = new Intl.Segmenter();
/** These are sentences, which are wrapped between words. Code is wrapped at the edge, so that its spaces stay visible. */
const PROSE_KINDS: DiffLine["kind"][] = ["heading", "message", "remark"];
const CODE_CONTINUATION = " ↳";

export function printableLine(line: DiffLine): DiffLine {
  return { ...line, text: displayedLine(line.text) };
}

/** What stands before the text in each further row of a wrapped line. */
export function continuationOf({ kind }: DiffLine): string {
  if (!PROSE_KINDS.includes(kind)) return CODE_CONTINUATION;
  return kind === "remark" ? "  " : MESSAGE_INDENT;
}

/** A line that is wider than `width` goes on in the next rows. */
export const wrappedDiff: (lines: DiffLine[], width: number) => DiffText = memoizeLast(
  (lines: DiffLine[], width: number) => {
    const rows: DiffRow[] = [];
    const files: DiffText["files"] = [];
    for (const [lineIndex, line] of lines.map(printableLine).entries()) {
      if (line.kind === "file") files.push({ line, row: rows.length });
      let offset = 0;
      do {
        const text = rowText(line, offset, width);
        rows.push({ line, lineIndex, text, offset });
        offset += text.length;
      } while (offset < line.text.length);
    }
    return { rows, files };
  },
);

/** The part of a line that the row from `offset` on shows. A file's name is never wrapped. */
function rowText(line: DiffLine, offset: number, width: number): string {
  if (line.kind === "file") return line.text;
  const rest = line.text.slice(offset);
  const fitting = startThatFits(rest, offset === 0 ? width : width - continuationOf(line).length);
  if (fitting === rest || !PROSE_KINDS.includes(line.kind)) return fitting;
  const wholeWords = fitting.slice(0, fitting.lastIndexOf(" ") + 1);
  return wholeWords.trim() === "" ? fitting : wholeWords;
}

/** Takes at least one character, however little room there is. */
function startThatFits(text: string, columns: number): string {
  // Splitting into graphemes is slow, and ASCII needs none of it.
  if (/^[ -~]*$/.test(text)) return text.slice(0, Math.max(columns, 1));
  if (Bun.stringWidth(text) <= columns) return text;
  let used = 0;
  for (const { segment, index } of GRAPHEMES.segment(text)) {
    used += Bun.stringWidth(segment);
    if (used > columns && index > 0) return text.slice(0, index);
  }
  return text;
}

/** The row of `to` that shows the start of `from`'s row. Both are the same diff, wrapped to different widths. */
export function correspondingRow(row: number, from: DiffText, to: DiffText): number {
  const old = from.rows[row];
  if (old === undefined) return row;
  return to.rows.findLastIndex(({ lineIndex, offset }) => lineIndex === old.lineIndex && offset <= old.offset);
}

/** Finds `search` in the line. Case is ignored, unless `search` has a capital letter. */
export function matchesIn(line: string, search: string): { start: number; end: number }[] {
  if (search === "") return [];
  const pattern = new RegExp(RegExp.escape(displayed(search)), search === search.toLowerCase() ? "gi" : "g");
  return [...line.matchAll(pattern)].map((match) => ({ start: match.index, end: match.index + match[0].length }));
}

/** The rows in which a match starts. */
export const matchingRows: (text: DiffText, search: string) => number[] = memoizeLast(
  ({ rows }: DiffText, search: string) => {
    const found: number[] = [];
    let starts: number[] = [];
    for (const [index, { line, offset, text }] of rows.entries()) {
      if (offset === 0) starts = matchesIn(line.text, search).map(({ start }) => start);
      if (starts.some((start) => start >= offset && start < offset + text.length)) found.push(index);
    }
    return found;
  },
);
