import type { Key } from "./keys.ts";
import { withoutLastCharacter } from "./text.ts";

/** Something that changes a checkout or a session. None is done before the user has been asked. */
export type Deed =
  | { type: "land"; root: string; squash: boolean }
  | { type: "remove"; root: string; force: boolean }
  | { type: "undo"; id: number }
  | { type: "add"; branch: string }
  | { type: "toggle" | "guard" | "forget"; session: string }
  | { type: "move"; session: string; directory: string };

export interface Question {
  /** Only `asking` takes a yes, so that no key typed ahead can be one. `naming` reads a new branch's name. */
  phase: "naming" | "planning" | "asking" | "running" | "done" | "failed";
  deed: Deed;
  title: string;
  /** What will happen, or what has. */
  text: string;
}

export type QuestionEvent =
  | { type: "key"; key: Key }
  /** It names its deed, since the user may have gone on to another question. */
  | { type: "report"; deed: Deed; phase: "asking" | "running" | "done" | "failed"; text: string };

export type QuestionEffect =
  { type: "explain" | "do"; deed: Deed } | { type: "interrupt" } | { type: "exit"; choice: null };

/** A null question is closed. */
export type QuestionStep = [question: Question | null, effect?: QuestionEffect];

const NAME_LIMIT = 255;

/** The command that will do it is first asked for its plan. */
export function explained(deed: Deed, title: string): QuestionStep {
  return [
    { phase: "planning", deed, title, text: "" },
    { type: "explain", deed },
  ];
}

export function reduceQuestion(question: Question, event: QuestionEvent): QuestionStep {
  if (event.type === "key") return pressed(question, event.key);
  return [event.deed === question.deed ? { ...question, phase: event.phase, text: event.text } : question];
}

function pressed(question: Question, key: Key): QuestionStep {
  const { phase, deed, title } = question;
  const action = "action" in key ? key.action : null;
  const isLeaving = action === "back" || action === "quit";
  if (phase === "running") return isLeaving ? [question, { type: "interrupt" }] : [question];
  if (isLeaving) return action === "quit" ? [null, { type: "exit", choice: null }] : [null];
  if (phase === "naming" && deed.type === "add") return named(question, deed.branch, key);
  const letter = "text" in key && key.typed ? key.text.toLowerCase() : "";
  if (phase === "asking" && letter === "s" && deed.type === "land")
    return explained({ ...deed, squash: !deed.squash }, title);
  if (phase !== "asking" || letter !== "y") return [action === "accept" || letter === "n" ? null : question];
  return "session" in deed ? [null, { type: "do", deed }] : started(question);
}

function named(question: Question, branch: string, key: Key): QuestionStep {
  const renamed = (name: string): QuestionStep => [
    { ...question, deed: { type: "add", branch: name.slice(0, NAME_LIMIT) } },
  ];
  if ("text" in key) return renamed(branch + key.text.replaceAll(" ", "-"));
  if (key.action === "erase") return renamed(withoutLastCharacter(branch));
  if (key.action === "erase-word" || key.action === "erase-all") return renamed("");
  return key.action === "accept" && branch !== "" ? started(question) : [question];
}

function started(question: Question): QuestionStep {
  return [
    { ...question, phase: "running", text: "" },
    { type: "do", deed: question.deed },
  ];
}
