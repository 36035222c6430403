import type { DiffLine } from "../data/protocol.ts";
import { displayed, displayedLine } from "../text.ts";
import { memoizeLast } from "./memoize.ts";

// Lays a diff out in rows of the screen's width, and searches it.

export interface DiffRow {
  line: DiffLine;
  /** The part of the line's text that this row shows, and where in that text it starts. */
  text: string;
  offset: number;
}

export interface DiffText {
  rows: DiffRow[];
  files: { line: DiffLine; row: number }[];
}

const GRAPHEMES = new Intl.Segmenter();

export function printableLine(line: DiffLine): DiffLine {
  return { ...line, text: displayedLine(line.text) };
}

/** A line that is wider than `width` goes on in the next rows, which are indented by two columns. */
export const wrappedDiff: (lines: DiffLine[], width: number) => DiffText = memoizeLast(
  (lines: DiffLine[], width: number) => {
    const { rows, files }: DiffText = { rows: [], files: [] };
    for (const line of lines.map(printableLine)) {
      if (line.kind === "file") files.push({ line, row: rows.length });
      const offsets = line.kind === "file" ? [0] : rowStartsIn(line.text, width);
      for (const [at, offset] of offsets.entries())
        rows.push({ line, text: line.text.slice(offset, offsets[at + 1]), offset });
    }
    return { rows, files };
  },
);

function rowStartsIn(line: string, width: number): number[] {
  const offsets = [0];
  if (Bun.stringWidth(line) <= width) return offsets;
  // Splitting into graphemes is slow, and ASCII needs none of it.
  const isAscii = /^[ -~]*$/.test(line);
  const cells = isAscii ? [...line].map((segment, index) => ({ segment, index })) : GRAPHEMES.segment(line);
  let room = width;
  for (const { segment, index } of cells) {
    const needed = isAscii ? 1 : Bun.stringWidth(segment);
    if (needed > room) {
      offsets.push(index);
      room = Math.max(width - 2, 2);
    }
    room -= needed;
  }
  return offsets;
}

/** Finds `search` in the line. Case is ignored, unless `search` has a capital letter. */
export function matchesIn(line: string, search: string): { start: number; end: number }[] {
  if (search === "") return [];
  const pattern = new RegExp(RegExp.escape(displayed(search)), search === search.toLowerCase() ? "gi" : "g");
  return [...line.matchAll(pattern)].map(({ index, 0: found }) => ({ start: index, end: index + found.length }));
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
