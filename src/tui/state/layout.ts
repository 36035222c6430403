import type { Size, State } from "./state.ts";

// How the window is divided between the list, its details and the diff.

/** The rows of the prompt, the rule under it, the banner (a line for requests and warnings) and the footer. */
const FIXED_ROWS = 4;
const SESSION_DETAIL_ROWS = 5;
const MIN_LIST_ROWS = 3;
const MIN_ROWS_FOR_HEADINGS = 9;
const MIN_ROWS_FOR_DETAILS = 14;

/** From this width on, a diff stands beside its list. */
const MIN_WIDE_COLUMNS = 150;
const LIST_HEIGHT_RATIO = 0.55;
/** Enough for every column that a window of 80 shows. */
const MIN_LIST_COLUMNS = 76;
const SIDEBAR_COLUMNS = 40;
const MAX_FRAME_COLUMNS = 96;
const BORDER_CELLS = 2;

interface ViewLayout {
  hasHeadings: boolean;
  listRows: number;
  listColumns: number;
  /** The rows under the list, for the details of the selected row. */
  detailRows: number;
  /** The width of those details, whether beside the list or under it. */
  paneColumns: number;
}

/** The banner's line is always reserved, so that rows do not jump when a request arrives. */
export function layoutOf(state: State): ViewLayout {
  const { view } = state;
  const { columns, rows } = state.size;
  const hasHeadings = view !== "history" && rows >= MIN_ROWS_FOR_HEADINGS;
  const room = Math.max(rows - FIXED_ROWS - Number(hasHeadings), 1);
  const hasDiff = view === "work" || view === "changes";
  if (hasDiff && columns >= MIN_WIDE_COLUMNS) {
    const listColumns = Math.max(MIN_LIST_COLUMNS, Math.round(columns / 3));
    return { hasHeadings, listRows: room, listColumns, detailRows: 0, paneColumns: columns - listColumns };
  }
  const listRows = rows < MIN_ROWS_FOR_DETAILS ? room : rowsAboveDetails(state, room);
  return { hasHeadings, listRows, listColumns: columns, detailRows: room - listRows, paneColumns: columns };
}

function rowsAboveDetails({ view, checkouts, changes }: State, room: number): number {
  if (view === "history") return room;
  if (view === "sessions") return room - SESSION_DETAIL_ROWS;
  // A short list leaves its room to the diff.
  const itemCount = view === "work" ? checkouts.length : (changes?.length ?? 0);
  return Math.min(Math.max(itemCount, MIN_LIST_ROWS), Math.round(room * LIST_HEIGHT_RATIO));
}

/** The room for a full-screen diff: the rows between the title and the footer, and the columns beside the sidebar. */
export function pagerLayout({ size: { rows, columns } }: State): { rows: number; diffColumns: number } {
  return {
    rows: Math.max(rows - 2, 1),
    diffColumns: columns >= MIN_WIDE_COLUMNS ? columns - SIDEBAR_COLUMNS : columns,
  };
}

/** The width of the box around a dialog, and the room for text in it. One column stays free before the right border. */
export function frameLayout(size: Size): { columns: number; textColumns: number; textRows: number } {
  const columns = Math.min(size.columns, MAX_FRAME_COLUMNS);
  return { columns, textColumns: columns - BORDER_CELLS - 1, textRows: size.rows - BORDER_CELLS };
}
