import type { Key, KeyAction } from "../keys.ts";

// The keys that scroll a diff, or the long text of a question.

/** The keys of `less`, which work in addition to the arrows and page keys. */
const PAGER_LETTERS: Record<string, KeyAction | undefined> = {
  j: "down",
  k: "up",
  " ": "page-down",
  b: "page-up",
  g: "first",
  G: "last",
  q: "back",
};

/** The key's action, or else its letter. Null for pasted text. */
export function keyName(key: Key): string | null {
  if ("action" in key) return key.action;
  return key.typed ? (PAGER_LETTERS[key.text] ?? key.text) : null;
}

export interface Viewport {
  /** The first row on screen. */
  top: number;
  height: number;
  totalRows: number;
}

/** The first row on screen after the key. Null if it is no key that scrolls. */
export function scrolledTop({ top, height, totalRows }: Viewport, pressed: string | null): number | null {
  const lastPage = Math.max(totalRows - height, 0);
  if (pressed === "first") return 0;
  if (pressed === "last") return lastPage;
  const step = { up: -1, down: 1, "page-up": -height, "page-down": height }[pressed ?? ""];
  if (step === undefined) return null;
  // A jump to a file or a match may have gone beyond the last page.
  const maxTop = Math.max(lastPage, Math.min(top, totalRows - 1));
  return Math.max(Math.min(top + step, maxTop), 0);
}
