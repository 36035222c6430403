import { type Deed, explained, type QuestionStep } from "./question.ts";
import { sessionInHand } from "./rows.ts";
import type { Effect, SessionSummary, State, Step } from "./state.ts";
import { displayedPath } from "./text.ts";
import { type ChangeRow, type CheckoutRow, nameOf } from "./work-rows.ts";

// The keys that change something, and the question that each asks first.

export function landing(state: State, { checkout, name }: CheckoutRow): Step {
  if (checkout.isMain) return [{ ...state, message: "This is the main checkout, which the others land on." }];
  return inQuestion(state, explained({ type: "land", root: checkout.root, squash: false }, `Land ${name}`));
}

export function removing(state: State, { checkout, name }: CheckoutRow): Step {
  if (checkout.isMain) return [{ ...state, message: "The main checkout cannot be removed." }];
  // The plan names the uncommitted files, and `undo` brings them back.
  const force = Boolean(state.holdings.get(checkout.root)?.changed);
  return inQuestion(state, explained({ type: "remove", root: checkout.root, force }, `Remove ${name}`));
}

export function undoing(state: State, { change }: ChangeRow): Step {
  return inQuestion(state, explained({ type: "undo", id: change.id }, `Undo change ${change.id}`));
}

export function adding(state: State): Step {
  return inQuestion(state, [{ phase: "naming", deed: { type: "add", branch: "" }, title: "New worktree", text: "" }]);
}

export function toggling(state: State): Step {
  const session = sessionInHand(state);
  if (!session) return [state];
  const deed: Deed = { type: "toggle", session: session.id };
  if (session.previous === null) return [{ ...state, message: "This session has no previous directory." }];
  return moving(state, deed, session, session.previous);
}

/** In the history of the session that the user named on the command line, choosing is the answer. */
export function moving(state: State, deed: Deed, session: SessionSummary, directory: string): Step {
  const effect: Effect = { type: "do", deed };
  if (state.view === "history" && session.id === state.named) return [state, effect];
  const [from, to] = [session.directory, directory].map((path) => displayedPath(path, state.home));
  return asking(state, deed, `Move ${nameOf(session)}`, `Its commands and file tools go from ${from} to ${to}.`);
}

export function guarding(state: State): Step {
  const session = sessionInHand(state);
  if (!session) return [state];
  const deed: Deed = { type: "guard", session: session.id };
  return session.guard
    ? asking(state, deed, `Clear the guard of ${nameOf(session)}`, "It can then write wherever its host allows.")
    : asking(state, deed, `Guard ${nameOf(session)}`, "It can then write only in the checkout where it is now.");
}

export function forgetting(state: State): Step {
  const session = sessionInHand(state);
  if (!session) return [state];
  if (session.activity !== "ended") return [{ ...state, message: "Only a session that has ended can be forgotten." }];
  const text = "Its directory, history and guard go. The host's own conversation stays.";
  return asking(state, { type: "forget", session: session.id }, `Forget ${nameOf(session)}`, text);
}

export function inQuestion(state: State, [question, effect]: QuestionStep): Step {
  return [question === state.question ? state : { ...state, question }, effect];
}

function asking(state: State, deed: Deed, title: string, text: string): Step {
  return inQuestion(state, [{ phase: "asking", deed, title, text }]);
}
