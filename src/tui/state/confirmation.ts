import type { Key } from "../keys.ts";
import { withoutLastCharacter } from "../text.ts";

// The question that comes before each action, such as landing, and the progress of that action.

/** Something that changes a checkout or a session. `toggle` moves a session to its previous directory, like `cd -`. */
export type UserAction =
  | { type: "land"; root: string; squash: boolean }
  | { type: "remove"; root: string; force: boolean }
  | { type: "undo"; id: number }
  | { type: "add"; branch: string }
  | { type: "toggle" | "guard" | "forget"; session: string }
  | { type: "move"; session: string; directory: string };

export interface Confirmation {
  /** Only `asking` accepts a yes, so a key typed ahead cannot confirm. `naming` reads a new branch's name. */
  phase: "naming" | "planning" | "asking" | "running" | "done" | "failed";
  action: UserAction;
  title: string;
  /** What will happen, or what has. */
  text: string;
  /** The first row on screen, of a text that is too long for the window. It may lie beyond the end. */
  top: number;
}

export type ConfirmationEvent =
  | { type: "key"; key: Key }
  /** A report names its action, since the user may have gone on to another question. */
  | { type: "report"; action: UserAction; phase: "asking" | "running" | "done" | "failed"; text: string };

/** `explain` runs the action with `--dry-run`, and `do` runs it for real. */
export type ConfirmationEffect =
  { type: "explain" | "do"; action: UserAction } | { type: "interrupt" } | { type: "exit"; choice: null };

/** A null confirmation is closed. */
export type ConfirmationTransition = [confirmation: Confirmation | null, effect?: ConfirmationEffect];

const MAX_BRANCH_LENGTH = 255;

/** Opens the question with the plan of the command that would carry the action out, as its `--dry-run` prints it. */
export function planAction(action: UserAction, title: string): ConfirmationTransition {
  return [
    { phase: "planning", action, title, text: "", top: 0 },
    { type: "explain", action },
  ];
}

export function reduceConfirmation(confirmation: Confirmation, event: ConfirmationEvent): ConfirmationTransition {
  if (event.type === "key") return onKey(confirmation, event.key);
  const { action, phase, text } = event;
  if (action !== confirmation.action) return [confirmation];
  // A plan is shown from its start. Other output is scrolled to its end, where the outcome is.
  return [{ ...confirmation, phase, text, top: phase === "asking" ? 0 : Number.POSITIVE_INFINITY }];
}

function onKey(confirmation: Confirmation, key: Key): ConfirmationTransition {
  const { phase, action, title } = confirmation;
  const pressed = "action" in key ? key.action : null;
  const isLeaving = pressed === "back" || pressed === "quit";
  if (phase === "running") return isLeaving ? [confirmation, { type: "interrupt" }] : [confirmation];
  if (pressed === "quit") return [null, { type: "exit", choice: null }];
  if (pressed === "back") return [null];
  if (phase === "naming" && action.type === "add") return whileNaming(confirmation, action.branch, key);
  const letter = "text" in key && key.typed ? key.text.toLowerCase() : "";
  if (phase === "asking" && letter === "s" && action.type === "land")
    return planAction({ ...action, squash: !action.squash }, title);
  if (pressed === "accept" || letter === "n") return [null];
  if (phase !== "asking" || letter !== "y") return [confirmation];
  // An action on a session shows no progress, so its question closes at once.
  return "session" in action ? [null, { type: "do", action }] : startAction(confirmation);
}

function whileNaming(confirmation: Confirmation, branch: string, key: Key): ConfirmationTransition {
  const renamed = (name: string): ConfirmationTransition => [
    { ...confirmation, action: { type: "add", branch: name.slice(0, MAX_BRANCH_LENGTH) } },
  ];
  if ("text" in key) return renamed(branch + key.text.replaceAll(" ", "-"));
  if (key.action === "erase") return renamed(withoutLastCharacter(branch));
  if (key.action === "erase-word" || key.action === "erase-all") return renamed("");
  return key.action === "accept" && branch !== "" ? startAction(confirmation) : [confirmation];
}

function startAction(confirmation: Confirmation): ConfirmationTransition {
  return [
    { ...confirmation, phase: "running", text: "" },
    { type: "do", action: confirmation.action },
  ];
}
