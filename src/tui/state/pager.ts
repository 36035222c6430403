import type { Diff, DiffLine } from "../data/protocol.ts";
import type { Key } from "../keys.ts";
import { correspondingRow, type DiffText, matchingRows, wrappedDiff } from "../rows/diff.ts";
import { withoutLastCharacter } from "../text.ts";
import { pagerLayout } from "./layout.ts";
import { keyName, scrolledTop } from "./scrolling.ts";
import { selectedDiff } from "./selection.ts";
import type { PagerState, State } from "./state.ts";

// What keys do while a diff fills the screen.

export const NEW_PAGER: PagerState = { part: "all", top: 0, cursor: 0, search: "", mode: "reading" };

const MAX_SEARCH_LENGTH = 200;
const ROWS_ABOVE_MATCH = 5;
const NO_LINES: DiffLine[] = [];

export function pagedText(state: State): DiffText {
  return wrappedDiff(selectedDiff(state)?.lines ?? NO_LINES, pagerLayout(state).diffColumns);
}

/** Every diff of a worktree lists all its parts, so they stay on screen while another part is being read. */
export function reviewParts({ diff, selected }: State): Diff["parts"] {
  return diff?.query.kind === "work-diff" && diff.query.root === selected ? diff.parts : [];
}

export function partIndex(state: State): number {
  return reviewParts(state).findIndex(({ part }) => Bun.deepEquals(part, state.pager?.part));
}

/** Keeps the same lines on screen after a resize, which wraps the diff into other rows. */
export function rewrappedPager(pager: PagerState, before: State, after: State): PagerState {
  const [from, to] = [pagedText(before), pagedText(after)];
  return { ...pager, top: correspondingRow(pager.top, from, to), cursor: correspondingRow(pager.cursor, from, to) };
}

export function reducePager(state: State, pager: PagerState, key: Key): State {
  if (pager.mode === "searching") return whileSearching(state, pager, key);
  const pressed = keyName(key);
  if (pressed === null) return state;
  if (pager.mode !== "reading") return { ...state, pager: whileChoosing(state, pager, pressed) };
  if (pressed === "n" || pressed === "N") return goToMatch(state, pager, pressed === "n" ? "next" : "previous");
  if (["back", "accept", "left"].includes(pressed)) return { ...state, pager: null };
  return { ...state, pager: whileReading(state, pager, pressed) };
}

function whileReading(state: State, pager: PagerState, pressed: string): PagerState {
  const { rows, files } = pagedText(state);
  const top = scrolledTop({ top: pager.top, height: pagerLayout(state).rows, totalRows: rows.length }, pressed);
  if (top !== null) return jumpTo(pager, top);
  switch (pressed) {
    case "[":
    case "]":
      return goToFile(state, pager, pressed === "[" ? "up" : "down");
    case "<":
    case ">":
      return goToPart(state, pager, pressed === "<" ? "up" : "down");
    case "f":
      return files[0] ? { ...jumpTo(pager, Math.max(pager.cursor, files[0].row)), mode: "files" } : pager;
    case "c":
      return state.view === "work" ? { ...pager, mode: "parts" } : pager;
    case "/":
      return { ...pager, mode: "searching", search: "" };
    default:
      return pager;
  }
}

function whileChoosing(state: State, pager: PagerState, pressed: string): PagerState {
  if (["back", "accept", pager.mode === "files" ? "f" : "c"].includes(pressed)) return { ...pager, mode: "reading" };
  return pager.mode === "files" ? goToFile(state, pager, pressed) : goToPart(state, pager, pressed);
}

function whileSearching(state: State, pager: PagerState, key: Key): State {
  const withSearch = (search: string): State => ({ ...state, pager: { ...pager, search } });
  if ("text" in key) return withSearch((pager.search + key.text).slice(0, MAX_SEARCH_LENGTH));
  if (key.action === "erase") return withSearch(withoutLastCharacter(pager.search));
  if (key.action === "erase-word" || key.action === "erase-all") return withSearch("");
  if (key.action === "back") return { ...state, pager: { ...pager, mode: "reading", search: "" } };
  return key.action === "accept" ? goToMatch(state, { ...pager, mode: "reading" }, "nearest") : state;
}

/** Puts `row` at the top of the screen, even near the diff's end, so that the next key continues from that row. */
function jumpTo(pager: PagerState, row: number): PagerState {
  return { ...pager, top: row, cursor: row };
}

function goToFile(state: State, pager: PagerState, direction: string): PagerState {
  const starts = pagedText(state).files.map(({ row }) => row);
  const row = {
    up: starts.findLast((start) => start < pager.cursor) ?? (pager.mode === "files" ? starts[0] : 0),
    down: starts.find((start) => start > pager.cursor),
    first: starts[0],
    last: starts.at(-1),
  }[direction];
  return row === undefined ? pager : jumpTo(pager, row);
}

function goToPart(state: State, pager: PagerState, direction: string): PagerState {
  const parts = reviewParts(state);
  const current = partIndex(state);
  const index = { up: current - 1, down: current + 1, first: 0, last: parts.length - 1 }[direction];
  const chosen = index === undefined || index === current ? undefined : parts[index];
  return chosen ? { ...jumpTo(pager, 0), part: chosen.part } : pager;
}

/** The search wraps around at either end. */
function goToMatch(state: State, pager: PagerState, which: "nearest" | "next" | "previous"): State {
  const { cursor, search } = pager;
  const rows = matchingRows(pagedText(state), search);
  const match = {
    nearest: rows.find((row) => row >= cursor) ?? rows[0],
    next: rows.find((row) => row > cursor) ?? rows[0],
    previous: rows.findLast((row) => row < cursor) ?? rows.at(-1),
  }[which];
  if (match === undefined) return { ...state, pager, message: search === "" ? null : "No line has that." };
  const context = Math.min(ROWS_ABOVE_MATCH, Math.floor(pagerLayout(state).rows / 3));
  return { ...state, pager: { ...pager, cursor: match, top: Math.max(match - context, 0) } };
}
