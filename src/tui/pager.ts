import { type DiffText, matchesIn, wrappedDiff } from "./diff-text.ts";
import { remembering } from "./filter.ts";
import type { Action, Key } from "./keys.ts";
import { diffShown } from "./rows.ts";
import { type PagerState, pagerLayout, type State, type Step } from "./state.ts";
import { withoutLastCharacter } from "./text.ts";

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

const SEARCH_LIMIT = 200;
const NO_LINES: string[] = [];

export function pagedText(state: State): DiffText {
  return wrappedDiff(diffShown(state)?.lines ?? NO_LINES, pagerLayout(state).diffColumns);
}

/** The rows in which a match starts. */
export const matchingRows: (text: DiffText, search: string) => number[] = remembering(
  ({ lines, rows }: DiffText, search: string) => {
    const matches = lines.map((line) => matchesIn(line, search));
    return rows.flatMap(({ line, offset, text }, at) =>
      matches[line]?.some(({ start }) => start >= offset && start < offset + text.length) ? at : [],
    );
  },
);

export function inPager(state: State, pager: PagerState, key: Key): Step {
  const { top, search, mode } = pager;
  const text = pagedText(state);
  const { rows: page } = pagerLayout(state);
  const become = (change: Partial<PagerState>): Step => [{ ...state, pager: { ...pager, ...change } }];
  /** A file or a match goes to the top even near the end, so that the next key goes on from there. */
  const jump = (to: number | undefined, change?: Partial<PagerState>): Step => become({ ...change, top: to ?? top });
  const scroll = (to: number): Step => jump(Math.max(Math.min(to, Math.max(text.rows.length - page, top)), 0));
  const starts = text.files.map(({ row }) => row);
  const [previousFile, nextFile] = [starts.findLast((row) => row < top) ?? 0, starts.find((row) => row > top)];
  const find = (pick: (rows: number[]) => number | undefined): Step => {
    const found = pick(matchingRows(text, search));
    const [next] = jump(found, { mode: "reading" });
    return [found === undefined && search !== "" ? { ...next, message: "No line has that." } : next];
  };

  if (mode === "searching") {
    if ("text" in key) return become({ search: (search + key.text).slice(0, SEARCH_LIMIT) });
    if (key.action === "accept") return find((rows) => rows.find((row) => row >= top) ?? rows[0]);
    if (key.action === "back") return become({ mode: "reading", search: "" });
    if (key.action.startsWith("erase"))
      return become({ search: key.action === "erase" ? withoutLastCharacter(search) : "" });
    return [state];
  }
  const name = "action" in key ? key.action : key.typed ? (PAGER_LETTERS[key.text] ?? key.text) : "";
  if (mode === "choosing") {
    if (name === "up" || name === "down") return jump(name === "up" ? previousFile : nextFile);
    if (name === "first" || name === "last") return jump(starts.at(name === "first" ? 0 : -1));
    return ["back", "accept", "f"].includes(name) ? become({ mode: "reading" }) : [state];
  }
  switch (name) {
    case "back":
    case "accept":
    case "left":
      return [{ ...state, pager: null }];
    case "up":
    case "down":
      return scroll(top + (name === "up" ? -1 : 1));
    case "page-up":
    case "page-down":
      return scroll(top + (name === "page-up" ? -page : page));
    case "first":
    case "last":
      return jump(name === "first" ? 0 : Math.max(text.rows.length - page, 0));
    case "[":
    case "]":
      return jump(name === "[" ? previousFile : nextFile);
    case "f":
      return starts.length > 0 ? jump(Math.max(top, starts[0] ?? 0), { mode: "choosing" }) : [state];
    case "/":
      return become({ mode: "searching", search: "" });
    case "n":
      return find((rows) => rows.find((row) => row > top) ?? rows[0]);
    case "N":
      return find((rows) => rows.findLast((row) => row < top) ?? rows.at(-1));
    default:
      return [state];
  }
}
