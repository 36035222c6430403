const GAP = "  ";

/** Lines of cells in aligned columns, with the widest cut to fit `maxWidth`. The cells must be printable already. */
export function tableText(rows: string[][], maxWidth: number = Number.POSITIVE_INFINITY): string {
  const widths = columnWidths(rows, maxWidth);
  const fitted = (cell: string, column: number): string => {
    const width = widths[column] ?? 0;
    const shown = Bun.stringWidth(cell) > width ? Bun.sliceAnsi(cell, 0, width, "…") : cell;
    return shown + " ".repeat(width - Bun.stringWidth(shown));
  };
  return rows.map((row) => row.map(fitted).join(GAP).trimEnd()).join("\n");
}

/** No column gets narrower than the longest heading, so a very narrow terminal still wraps the lines. */
function columnWidths(rows: string[][], maxWidth: number): number[] {
  const [headings = []] = rows;
  const widths = headings.map((_, column) =>
    rows.reduce((widest, row) => Math.max(widest, Bun.stringWidth(row[column] ?? "")), 0),
  );
  const totalWith = (limit: number): number =>
    widths.reduce((sum, width) => sum + Math.min(width, limit) + GAP.length, -GAP.length);
  const lowestLimit = Math.max(...headings.map(({ length }) => length));
  let limit = Math.max(...widths);
  while (limit > lowestLimit && totalWith(limit) > maxWidth) limit--;
  return widths.map((width) => Math.min(width, limit));
}
