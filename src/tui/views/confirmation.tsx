import type { ReactElement } from "react";
import { counted } from "../../system/text.ts";
import { confirmationRows, confirmationViewport } from "../rows/confirmation.ts";
import type { Confirmation, UserAction } from "../state/confirmation.ts";
import { frameLayout } from "../state/layout.ts";
import type { State } from "../state/state.ts";
import { clipped, gap, type Span, span, widthOf } from "../text.ts";
import { Frame } from "./frame.tsx";
import type { Hint } from "./lines.tsx";

const VERBS: Record<UserAction["type"], string> = {
  land: "land",
  remove: "remove",
  undo: "undo",
  add: "make it",
  toggle: "move it",
  move: "move it",
  guard: "yes",
  forget: "forget",
};

const MARKS: Partial<Record<Confirmation["phase"], Span>> = { done: span("✓ ", "good"), failed: span("✗ ", "danger") };
const BORDERS: Partial<Record<Confirmation["phase"], "good" | "danger">> = { done: "good", failed: "danger" };

export function ConfirmationView({ state, confirmation }: { state: State; confirmation: Confirmation }): ReactElement {
  const { phase, title } = confirmation;
  return (
    <Frame
      head={[[gap(2), MARKS[phase] ?? gap(0), span(title, "strong")]]}
      body={bodyLines(state, confirmation)}
      hints={hintsFor(confirmation)}
      colour={BORDERS[phase] ?? "accent"}
      size={state.dialogSize}
    />
  );
}

function bodyLines(state: State, confirmation: Confirmation): Span[][] {
  const { phase, action } = confirmation;
  if (phase === "naming" && action.type === "add") {
    const label = span("  Branch: ", "quiet");
    const room = frameLayout(state.dialogSize).textColumns - widthOf([label]);
    return [[label, ...clipped([span(action.branch, "accent"), span("▏")], room, "tail")]];
  }
  if (phase === "planning") return [[span("  Working out what would change…", "quiet")]];
  const rows = confirmationRows(state, confirmation);
  if (phase === "running") return [...rows, [span("  Working…", "quiet")]];
  const { top, height } = confirmationViewport(state, confirmation);
  if (height === rows.length) return rows;
  return [moreLine("↑", top), ...rows.slice(top, top + height), moreLine("↓", rows.length - top - height)];
}

/** Counts the rows that are out of view, beside the key that scrolls to them. */
function moreLine(arrow: string, count: number): Span[] {
  return count > 0 ? [span(`  ${arrow} ${counted(count, "more line")}`, "accent")] : [];
}

function hintsFor({ phase, action }: Confirmation): Hint[] {
  if (phase === "done" || phase === "failed") return [["enter", "back"]];
  const cancel: Hint = ["esc", "cancel"];
  if (phase === "naming") return [["enter", VERBS.add], cancel];
  if (phase !== "asking") return [cancel];
  const yes: Hint = ["y", VERBS[action.type]];
  const no: Hint = ["n/enter", "no"];
  if (action.type !== "land") return [yes, no];
  return [yes, ["s", action.squash ? "keep its commits" : "as one commit"], no];
}
