import { fitted, gap, type Span, span, widthOf } from "../text.ts";
import { pointer } from "./lines.tsx";

export interface Column {
  heading: string;
  /** The column is dropped rather than cut below this width. */
  least: number;
  most: number;
  /** The highest rank is dropped first, and rank 0 never. */
  rank: number;
  /** The end of a cell that stays when it is cut. */
  side?: "head" | "tail";
}

const GAP = 2;

/** Returns the headings, and then a line for each row. Where space is short, the widest columns shrink first. */
export function tableLines(columns: Column[], rows: Span[][][], selected: number, room: number): Span[][] {
  const width = room - 3;
  const lines = [columns.map(({ heading }) => [span(heading, "quiet")]), ...rows];
  const shown = columns.map((column, index) => {
    const wanted = Math.min(Math.max(...lines.map((cells) => widthOf(cells[index] ?? []))), column.most);
    return { ...column, index, width: wanted, least: Math.min(column.least, wanted) };
  });
  const excess = (measure: "width" | "least"): number =>
    shown.reduce((sum, column) => sum + column[measure] + GAP, -GAP) - width;
  while (shown.length > 1 && excess("least") > 0) shown.splice(indexOfMost(shown.map(({ rank }) => rank)), 1);
  for (let left = excess("width"); left > 0; left--) {
    const roomiest = shown[indexOfMost(shown.map((column) => column.width / column.least))];
    if (roomiest) roomiest.width--;
  }
  return lines.map((cells, at) => [
    pointer(at - 1 === selected),
    ...shown.flatMap((column) => [gap(GAP), ...fitted(cells[column.index] ?? [], column.width, column.side)]).slice(1),
  ]);
}

function indexOfMost(values: number[]): number {
  return values.indexOf(Math.max(...values));
}
