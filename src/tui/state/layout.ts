import type { State } from "./state.ts";

// How the window is divided between the list, its details and the diff.

/** The rows of the prompt, the rule under it, the banner and the footer. */
const FIXED_ROWS = 4;

/** From this width on, a diff stands beside its list. */
const WIDE = 150;
const LIST_SHARE = 0.55;
const LIST_COLUMNS = 66;
const FILE_COLUMNS = 40;

export interface ViewLayout {
  hasHeadings: boolean;
  listRows: number;
  listColumns: number;
  /** Under the list. */
  detailRows: number;
  paneColumns: number;
}

/** The banner's line is always reserved, so that rows do not jump when a request arrives. */
export function layoutOf({ view, size: { columns, rows }, checkouts, changes }: State): ViewLayout {
  const hasHeadings = view !== "history" && rows >= 9;
  const room = Math.max(rows - FIXED_ROWS - Number(hasHeadings), 1);
  const hasDiff = view === "work" || view === "changes";
  const listColumns = hasDiff && columns >= WIDE ? Math.max(LIST_COLUMNS, Math.round(columns / 3)) : columns;
  // A short list leaves its room to the diff.
  const listed = view === "work" ? checkouts.length : (changes?.length ?? 0);
  const wanted = hasDiff ? Math.min(Math.max(listed, 3), Math.round(room * LIST_SHARE)) : room - 5;
  const listRows = view === "history" || rows < 14 || listColumns < columns ? room : wanted;
  return {
    hasHeadings,
    listRows,
    listColumns,
    detailRows: room - listRows,
    paneColumns: columns - listColumns || columns,
  };
}

/** The rows between the title and the footer, and the columns that the list of files leaves. */
export function pagerLayout({ size: { rows, columns } }: State): { rows: number; diffColumns: number } {
  return { rows: Math.max(rows - 2, 1), diffColumns: columns >= WIDE ? columns - FILE_COLUMNS : columns };
}
