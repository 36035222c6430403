import { fitted, gap, type Span, span, widthOf } from "../text.ts";
import { pointer, ROW_MARGIN_COLUMNS } from "./lines.tsx";

export interface Column {
  heading: string;
  /** The column is dropped rather than cut below this width. */
  minWidth: number;
  maxWidth: number;
  /** Where space is short, the column with the highest number is dropped first. */
  dropOrder: number;
  /** The end of a cell that stays when it is cut. */
  side?: "head" | "tail";
}

const GAP_COLUMNS = 2;

interface SizedColumn extends Column {
  /** Its place among a row's cells. */
  index: number;
  width: number;
}

/** Returns the headings, and then a line for each row. */
export function tableLines(columns: Column[], rows: Span[][][], selected: number, width: number): Span[][] {
  const lines = [columns.map(({ heading }) => [span(heading, "quiet")]), ...rows];
  const wanted = columns.map((column, index): SizedColumn => {
    const widest = Math.min(Math.max(...lines.map((cells) => widthOf(cells[index] ?? []))), column.maxWidth);
    return { ...column, index, width: widest, minWidth: Math.min(column.minWidth, widest) };
  });
  const shown = columnsThatFit(wanted, width - ROW_MARGIN_COLUMNS);
  return lines.map((cells, at) => [
    pointer(at - 1 === selected),
    ...shown
      .flatMap((column) => [gap(GAP_COLUMNS), ...fitted(cells[column.index] ?? [], column.width, column.side)])
      .slice(1),
  ]);
}

/** Drops columns until the rest fit at their least widths, and then narrows those that exceed theirs the most. */
function columnsThatFit(wanted: SizedColumn[], room: number): SizedColumn[] {
  const shown = wanted.map((column) => ({ ...column }));
  const excess = (measure: "width" | "minWidth"): number =>
    shown.reduce((sum, column) => sum + column[measure] + GAP_COLUMNS, -GAP_COLUMNS) - room;
  while (shown.length > 1 && excess("minWidth") > 0)
    shown.splice(indexOfMax(shown.map(({ dropOrder }) => dropOrder)), 1);
  for (let toCut = excess("width"); toCut > 0; toCut--) {
    const widest = shown[indexOfMax(shown.map((column) => column.width / column.minWidth))];
    if (widest) widest.width--;
  }
  return shown;
}

function indexOfMax(values: number[]): number {
  return values.indexOf(Math.max(...values));
}
