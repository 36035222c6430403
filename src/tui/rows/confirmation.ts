import type { Confirmation } from "../state/confirmation.ts";
import { frameLayout } from "../state/layout.ts";
import type { Viewport } from "../state/scrolling.ts";
import type { State } from "../state/state.ts";
import { displayedLine, gap, paragraph, type Span, span, withTildes } from "../text.ts";
import { memoizeLast } from "./memoize.ts";

// Lays out the text of a question, or of an action's outcome, in rows of the box's width.

/** The title and the footer. */
const FIXED_ROWS = 2;
/** The two lines that count the rows above and below a text that scrolls. */
const MARKER_ROWS = 2;
/** While an action runs, only its last messages are shown. */
const RUNNING_LINES = 5;

export function confirmationRows({ dialogSize, home }: State, { phase, text }: Confirmation): Span[][] {
  return wrappedText(text, phase, frameLayout(dialogSize).textColumns, home);
}

export function confirmationViewport(state: State, confirmation: Confirmation): Viewport {
  const totalRows = confirmationRows(state, confirmation).length;
  const room = frameLayout(state.dialogSize).textRows - FIXED_ROWS;
  const height = totalRows <= room ? totalRows : Math.max(room - MARKER_ROWS, 1);
  return { top: Math.max(Math.min(confirmation.top, totalRows - height), 0), height, totalRows };
}

const wrappedText = memoizeLast((text: string, phase: Confirmation["phase"], width: number, home: string) => {
  if (text.trim() === "") return [];
  const lines = withTildes(text.trim(), home).split("\n");
  return (phase === "running" ? lines.slice(-RUNNING_LINES) : lines).flatMap((rawLine) => {
    const line = displayedLine(rawLine).replace(/^cdsh: /, "");
    // Only a plan is a list. In a check's output, a leading dash marks a line of a diff.
    const isListItem = phase === "asking" && line.startsWith("- ");
    if (isListItem) return paragraph(line.slice(2), "plain", width, [span("  • ", "quiet")]);
    const indent = Math.min(line.length - line.trimStart().length, Math.floor(width / 4));
    return paragraph(line.trimStart(), "plain", width, [gap(2 + indent)]);
  });
});
