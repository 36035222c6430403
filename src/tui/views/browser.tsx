import { Box, useCursor } from "ink";
import type { ReactElement } from "react";
import { pendingRelocations, rowsOf, sharedCheckouts } from "../rows.ts";
import { focusedSession, type Size, type State } from "../state.ts";
import { clipped, displayedPath, gap, type Span, span, spread, widthOf } from "../text.ts";
import { DialogView } from "./dialog.tsx";
import { History } from "./history.tsx";
import { type Hint, hintLine, Lines, rule } from "./lines.tsx";
import { Sessions } from "./sessions.tsx";

const HINTS: Record<State["view"], Hint[]> = {
  history: [
    ["enter", "go there"],
    ["?", "keys"],
    ["-", "toggle"],
    ["^R", "sessions"],
    ["^O", "make it the workspace"],
    ["esc", "quit"],
  ],
  sessions: [
    ["enter", "history"],
    ["?", "keys"],
    ["-", "toggle"],
    ["^F", "guard"],
    ["^X", "forget"],
    ["esc", "quit"],
  ],
};

const RELOCATION_PHRASES = {
  "awaiting-user": span(" asks to relocate to ", "warning"),
  queued: span(" is queued to relocate to ", "plain"),
  failed: span(" failed to relocate to ", "danger"),
};

/** The dialog has a `dialogSize` of its own, because a question must not be cut to fit the list's height. */
export function Browser({ state, dialogSize }: { state: State; dialogSize: Size }): ReactElement {
  const { columns } = state.size;
  const { setCursorPosition } = useCursor();
  const typed = [span("> ", "accent"), ...clipped([span(state.query)], columns - 4, "tail")];
  setCursorPosition(state.dialog || state.showsKeys ? undefined : { x: widthOf(typed), y: 0 });
  if (state.dialog) return <DialogView dialog={state.dialog} size={dialogSize} home={state.home} />;
  if (state.showsKeys) return <KeyList size={dialogSize} />;
  const prompt = state.query === "" ? [...typed, span("type to filter", "quiet")] : typed;
  const footer = state.message === null ? hintLine(hintsFor(state), columns) : [span(`  ${state.message}`, "warning")];
  return (
    <Box flexDirection="column">
      <Lines lines={[prompt, titleLine(state)]} width={columns} />
      {state.view === "history" ? <History state={state} /> : <Sessions state={state} />}
      <Lines lines={[bannerLine(state), footer]} width={columns} />
    </Box>
  );
}

function hintsFor(state: State): Hint[] {
  const printing: Hint[] = [
    ["enter", "print its directory"],
    ["?", "keys"],
    ["esc", "quit"],
  ];
  if (rowsOf(state).length > 0) return state.onlyPrints ? printing : HINTS[state.view];
  const way: Hint[] = state.query ? [["^U", "clear"]] : state.view === "history" ? [["^R", "sessions"]] : [];
  return [...way, ["esc", "quit"]];
}

function titleLine(state: State): Span[] {
  const { columns } = state.size;
  const total = rowsOf(state).length;
  const count = state.view === "sessions" && state.query !== "" ? `${total}/${state.sessions.length}` : `${total}`;
  const host = focusedSession(state)?.host;
  const title =
    state.view === "history"
      ? [
          span("History", "strong"),
          span(" of "),
          span(focusedSession(state)?.title ?? state.focus ?? ""),
          span(host ? ` (${host})` : "", "quiet"),
        ]
      : [span("Sessions", "strong"), span(state.faults.size > 0 ? `  ${state.faults.size} unreadable` : "", "danger")];
  const left = [rule(1), gap(1), ...clipped(title, columns - 16), gap(1)];
  const right = [span(` ${count}${state.view === "sessions" && state.unread > 0 ? "+" : ""} `, "quiet"), rule(1)];
  return [...left, rule(columns - widthOf(left) - widthOf(right)), ...right];
}

function bannerLine(state: State): Span[] {
  const { columns } = state.size;
  const [first, ...more] = pendingRelocations(state);
  if (first?.relocation) {
    const right = [
      span(more.length > 0 ? `+${more.length} more  ` : "", "quiet"),
      span("^T", "strong"),
      span(" review ", "quiet"),
    ];
    const who = [span("! ", "warning"), ...clipped([span(first.title ?? first.id, "strong")], Math.floor(columns / 5))];
    const lead = [...who, columns < 60 ? span(" → ", "warning") : RELOCATION_PHRASES[first.relocation.state]];
    const room = columns - widthOf(lead) - widthOf(right) - 1;
    const target = clipped([span(displayedPath(first.relocation.target, state.home), "strong")], room, "tail");
    return spread([...lead, ...target], right, columns);
  }
  const [crowded] = [...sharedCheckouts(state)].filter(
    ([, ids]) => state.view === "sessions" || ids.includes(state.focus ?? ""),
  );
  if (!crowded) return [];
  const lead = span(`! ${crowded[1].length} live sessions share the checkout `, "danger");
  return [lead, ...clipped([span(displayedPath(crowded[0], state.home))], columns - widthOf([lead]), "tail")];
}

const KEYS: Hint[] = [
  ["text", "filter the rows"],
  ["./ ../ / ~/", "type a path, in a history; tab completes it"],
  ["enter", "open a session's history, or go to a directory"],
  ["↑ ↓", "select"],
  ["-", "move the session to its previous directory"],
  ["^R", "switch between sessions and history"],
  ["^F", "let the session write only in its checkout, or clear that guard"],
  ["^X", "forget a session that has ended"],
  ["^O", "make the directory the session's workspace"],
  ["^T", "review a request to change a workspace"],
  ["^W ^U", "erase a word, or the filter"],
  ["esc", "quit"],
];

function KeyList({ size: { columns, rows } }: { size: Size }): ReactElement {
  const lines = KEYS.map(([key, meaning]) => [span(`  ${key.padEnd(13)}`, "strong"), span(meaning)]);
  const title = [span("  Keys", "accent"), span("  any key goes back", "quiet")];
  return <Lines lines={[title, ...lines]} width={columns} height={Math.min(rows, KEYS.length + 1)} />;
}
