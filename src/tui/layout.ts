import type { State } from "./state.ts";

/** The prompt, the rule under it, the banner and the footer. */
const CHROME = 4;

export interface Layout {
  hasHeadings: boolean;
  listRows: number;
  detailRows: number;
}

/** The banner's line is always kept, so that rows do not jump when a request arrives. */
export function layoutOf({ view, size }: State): Layout {
  const hasHeadings = view === "sessions" && size.rows >= 9;
  const detailRows = view === "sessions" && size.rows >= 14 ? 5 : 0;
  return { hasHeadings, detailRows, listRows: Math.max(size.rows - CHROME - detailRows - Number(hasHeadings), 1) };
}
