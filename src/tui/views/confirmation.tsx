import type { ReactElement } from "react";
import type { Confirmation, UserAction } from "../state/confirmation.ts";
import type { Size } from "../state/state.ts";
import { clipped, gap, type Span, span } from "../text.ts";
import { Frame, innerWidth, withTildes } from "./frame.tsx";
import { type Hint, paragraph } from "./lines.tsx";

/** While an action runs, only its last messages are shown. */
const RUNNING_LINES = 5;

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

export function ConfirmationView({
  confirmation,
  size,
  home,
}: {
  confirmation: Confirmation;
  size: Size;
  home: string;
}): ReactElement {
  const { phase, title } = confirmation;
  const head = [[gap(2), MARKS[phase] ?? gap(0), span(title, "strong")]];
  const body = bodyLines(confirmation, innerWidth(size), home);
  return (
    <Frame head={head} body={body} hints={hintsFor(confirmation)} colour={BORDERS[phase] ?? "accent"} size={size} />
  );
}

function bodyLines({ phase, action, text }: Confirmation, width: number, home: string): Span[][] {
  if (phase === "naming" && action.type === "add")
    return [[span("  Branch: ", "quiet"), ...clipped([span(action.branch, "accent"), span("▏")], width - 10, "tail")]];
  if (phase === "planning") return [[span("  Working out what would change…", "quiet")]];
  const lines = withTildes(text, home)
    .split("\n")
    .filter((line) => line.trim() !== "")
    .flatMap((line) => {
      // A command prints its plan as a list, and its messages with a prefix.
      const [, lead = "", rest = ""] = /^(- | *)(?:cdsh: )?(.*)/s.exec(line) ?? [];
      const start = lead === "- " ? span("  • ", "quiet") : gap(2 + Math.min(lead.length, 4));
      return paragraph(rest, "plain", width, [start]);
    });
  return phase === "running" ? [...lines.slice(-RUNNING_LINES), [span("  Working…", "quiet")]] : lines;
}

function hintsFor({ phase, action }: Confirmation): Hint[] {
  if (phase === "done" || phase === "failed") return [["enter", "back"]];
  const cancel: Hint = ["esc", "cancel"];
  if (phase !== "asking") return phase === "naming" ? [["enter", VERBS.add], cancel] : [cancel];
  const yes: Hint = ["y", VERBS[action.type]];
  const no: Hint = ["n/enter", "no"];
  if (action.type !== "land") return [yes, no];
  return [yes, ["s", action.squash ? "keep its commits" : "as one commit"], no];
}
