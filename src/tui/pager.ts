import type { Action, Key } from "./keys.ts";
import { diffShown } from "./rows.ts";
import { pagerRows, type State, type Step } from "./state.ts";

// What keys do while a diff fills the screen.

/** The keys of `less`, beside the list's own. */
const PAGER_LETTERS: Record<string, Action | undefined> = {
  j: "down",
  k: "up",
  " ": "page-down",
  b: "page-up",
  g: "first",
  G: "last",
  q: "back",
};

export function inPager(state: State, top: number, key: Key): Step {
  const lines = diffShown(state)?.lines ?? [];
  const page = pagerRows(state);
  const scroll = (to: number): Step => [{ ...state, diffTop: Math.max(Math.min(to, lines.length - page), 0) }];
  const startsFile = (line: string, at: number): boolean =>
    line.startsWith("--- ") && !!lines[at + 1]?.startsWith("+++ ");
  const name = "action" in key ? key.action : (PAGER_LETTERS[key.text] ?? key.text);
  switch (name) {
    case "back":
    case "accept":
    case "left":
      return [{ ...state, diffTop: null }];
    case "up":
    case "down":
      return scroll(top + (name === "up" ? -1 : 1));
    case "page-up":
    case "page-down":
      return scroll(top + (name === "page-up" ? -page : page));
    case "first":
    case "last":
      return scroll(name === "first" ? 0 : lines.length);
    case "[":
      return scroll(lines.findLastIndex((line, at) => at < top && startsFile(line, at)));
    case "]":
      return scroll(
        Math.max(
          lines.findIndex((line, at) => at > top && startsFile(line, at)),
          top,
        ),
      );
    default:
      return [state];
  }
}
