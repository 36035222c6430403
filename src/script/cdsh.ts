import { toText } from "../system/text.ts";
import type { OwnAction } from "./effects.ts";
import { type Invocation, Options } from "./invocation.ts";
import type { Argument } from "./words.ts";

// cdsh's own commands, inside an agent's command.

const LOOKS = ["pwd", "status", "history", "resolve", "context", "changes"];
const WORKTREE_VERBS = ["list", "diff", "land", "remove"];
const VALUED = "--session --from --into --check -m --message --path --forget --write --read --workdir --env --host";
const FLAGS = ["--all", "--ended", "-f --force", "--keep", "--merged", "--since", "--squash", "-y --yes"];

const ACTIONS: Record<string, OwnAction["action"]> = {
  "guard clear": "clear-guard",
  "guard set": "set-guard",
  "session alias": "open-session",
  "session close": "close-session",
  "session fork": "open-session",
  "session open": "open-session",
  "worktree land": "land",
  "worktree remove": "remove-worktree",
};

export interface CdshRun {
  /** Set when the command moves a session: its name, such as `cdsh cd`. */
  move: string | null;
  /** The session that it names. Undefined for the caller's own. */
  session?: string | null;
  action: OwnAction | null;
  writesFiles: boolean;
  /** Whether the command starts a program in the shell's directory. */
  runsHere: boolean;
}

export function ownCommand({ args, variable }: Invocation): CdshRun {
  const options = new Options(args, VALUED);
  const [verb, operand, branch] = options.operands;
  const entersWorktree = verb === "worktree" && !WORKTREE_VERBS.includes(operand ?? "");
  // With no branch named, the worktree that goes is the session's own.
  const leavesWorktree = verb === "worktree" && operand === "land" && branch === undefined && !options.has("--keep");
  const isIdle = options.has("-h --help --dry-run");
  const isMove = operand !== undefined && !isIdle && (verb === "cd" || entersWorktree || leavesWorktree);
  const looks = LOOKS.includes(verb ?? "") || (verb === "worktree" && (operand === "list" || operand === "diff"));
  const writesFiles = verb !== "cd" && !looks;
  const session = textOf(options.has("--session") ? options.value("--session") : variable("CDSH_SESSION"));
  const found = isIdle ? null : actionOf(options, isMove, session !== undefined);
  const flags = FLAGS.filter((names) => options.has(names)).map((names) => names.replace(/^-. /, ""));
  return {
    move: isMove ? `cdsh ${verb}${leavesWorktree ? " land" : ""}` : null,
    session,
    action: found && {
      kind: "cdsh",
      action: found[0],
      session,
      operands: found[1].map((word) => textOf(word) ?? null),
      flags,
    },
    writesFiles,
    runsHere: writesFiles && verb !== "worktree",
  };
}

function actionOf(options: Options, isMove: boolean, namesSession: boolean): [OwnAction["action"], Argument[]] | null {
  const [verb, ...rest] = options.operands;
  const grouped = ACTIONS[`${verb} ${rest[0]}`];
  if (grouped) return [grouped, rest[0] === "open" ? [] : rest.slice(1)];
  if (verb === "undo") return ["undo", rest];
  if (verb === "changes" && options.has("--forget"))
    return ["forget", options.values("--forget").map((path) => path ?? null)];
  if (verb === "ps" && options.has("--stop")) return ["stop-processes", []];
  if (!namesSession) return null;
  if (isMove || verb === "relocate") return ["move-session", rest];
  return options.has("-c") || verb === "exec" || verb === "run" ? ["run", []] : null;
}

function textOf(word: Argument | undefined): string | null | undefined {
  return word && toText(word);
}
