import { type ChangeRow, type CheckoutRow, sessionLabel } from "../rows/work.ts";
import { displayedPath } from "../text.ts";
import { type ConfirmationTransition, planAction, type UserAction } from "./confirmation.ts";
import { selectedSession } from "./selection.ts";
import type { SessionSummary, State, Transition, TuiEffect } from "./state.ts";

// The keys that change something, and the question that each asks first.

export function askToLand(state: State, { checkout, name }: CheckoutRow): Transition {
  if (checkout.isMain) return [{ ...state, message: "This is the main checkout, which the others land on." }];
  return withConfirmation(state, planAction({ type: "land", root: checkout.root, squash: false }, `Land ${name}`));
}

export function askToRemove(state: State, { checkout, name }: CheckoutRow): Transition {
  if (checkout.isMain) return [{ ...state, message: "The main checkout cannot be removed." }];
  // Uncommitted files need `--force`. The question lists them, and `undo` brings them back.
  const force = Boolean(state.holdings.get(checkout.root)?.changed);
  return withConfirmation(state, planAction({ type: "remove", root: checkout.root, force }, `Remove ${name}`));
}

export function askToUndo(state: State, { change }: ChangeRow): Transition {
  return withConfirmation(state, planAction({ type: "undo", id: change.id }, `Undo change ${change.id}`));
}

export function askForBranch(state: State): Transition {
  return withConfirmation(state, [
    { phase: "naming", action: { type: "add", branch: "" }, title: "New worktree", text: "", top: 0 },
  ]);
}

export function askToGoBack(state: State): Transition {
  const session = selectedSession(state);
  if (!session) return [state];
  const action: UserAction = { type: "toggle", session: session.id };
  if (session.previous === null) return [{ ...state, message: "This session has no previous directory." }];
  return askToMove(state, action, session, session.previous);
}

/** Asks before a move, except in the history of the session that the user named on the command line. */
export function askToMove(state: State, action: UserAction, session: SessionSummary, directory: string): Transition {
  const effect: TuiEffect = { type: "do", action };
  if (state.view === "history" && session.id === state.namedSession) return [state, effect];
  const [from, to] = [session.directory, directory].map((path) => displayedPath(path, state.home));
  return ask(state, action, `Move ${sessionLabel(session)}`, `Its commands and file tools go from ${from} to ${to}.`);
}

export function askToGuard(state: State): Transition {
  const session = selectedSession(state);
  if (!session) return [state];
  const action: UserAction = { type: "guard", session: session.id };
  return session.guard
    ? ask(state, action, `Clear the guard of ${sessionLabel(session)}`, "It can then write wherever its host allows.")
    : ask(state, action, `Guard ${sessionLabel(session)}`, "It can then write only in the checkout where it is now.");
}

export function askToForget(state: State): Transition {
  const session = selectedSession(state);
  if (!session) return [state];
  if (session.activity !== "ended") return [{ ...state, message: "Only a session that has ended can be forgotten." }];
  const text = "Its directory, history and guard go. The host's own conversation stays.";
  return ask(state, { type: "forget", session: session.id }, `Forget ${sessionLabel(session)}`, text);
}

export function withConfirmation(state: State, [confirmation, effect]: ConfirmationTransition): Transition {
  return [confirmation === state.confirmation ? state : { ...state, confirmation }, effect];
}

function ask(state: State, action: UserAction, title: string, text: string): Transition {
  return withConfirmation(state, [{ phase: "asking", action, title, text, top: 0 }]);
}
