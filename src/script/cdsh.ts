import { toText } from "../system/text.ts";
import type { OwnAction } from "./effects.ts";
import { type Invocation, Options } from "./invocation.ts";
import type { Argument } from "./words.ts";

// Works out what a call of `cdsh` itself does, where it appears inside an agent's command.

const READ_ONLY_VERBS = ["pwd", "status", "history", "resolve", "context", "changes"];
/** After `cdsh worktree`, any other word names a worktree to enter. */
const WORKTREE_VERBS = ["list", "diff", "land", "remove"];
const VALUED_OPTIONS =
  "--session --from --into --check -m --message --path --forget --write --read --workdir --env --host";
/** The options that `OwnAction.flags` reports. A short form comes before its long one. */
const FLAGS = ["--all", "--ended", "-f --force", "--keep", "--merged", "--since", "--squash", "-y --yes"];

const SUBCOMMAND_ACTIONS: Record<string, OwnAction["action"]> = {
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
  /** If the command changes a session's directory, the command's name, such as `cdsh cd`. Otherwise null. */
  move: string | null;
  /** The session that it names. Undefined for the caller's own, and null if the text does not show which. */
  session?: string | null;
  action: OwnAction | null;
  writesFiles: boolean;
  /** Whether the command starts a program in the shell's directory. */
  usesDirectory: boolean;
}

export function cdshRun({ args, variable }: Invocation): CdshRun {
  const options = new Options(args, VALUED_OPTIONS);
  const [verb, operand, branch] = options.operands;
  const entersWorktree = verb === "worktree" && !WORKTREE_VERBS.includes(operand ?? "");
  // With no branch named, `land` removes the session's own worktree, which moves the session out of it.
  const leavesWorktree = verb === "worktree" && operand === "land" && branch === undefined && !options.has("--keep");
  const isHelpOrDryRun = options.has("-h --help --dry-run");
  const isMove = operand !== undefined && !isHelpOrDryRun && (verb === "cd" || entersWorktree || leavesWorktree);
  const isReadOnly =
    READ_ONLY_VERBS.includes(verb ?? "") || (verb === "worktree" && (operand === "list" || operand === "diff"));
  const writesFiles = verb !== "cd" && !isReadOnly;
  const session = textOf(options.has("--session") ? options.value("--session") : variable("CDSH_SESSION"));
  const parsed = isHelpOrDryRun ? null : actionOf(options, isMove, session !== undefined);
  const longFlags = FLAGS.filter((names) => options.has(names)).map((names) => names.replace(/^-. /, ""));
  return {
    move: isMove ? `cdsh ${verb}${leavesWorktree ? " land" : ""}` : null,
    session,
    action: parsed && {
      kind: "cdsh",
      action: parsed.action,
      session,
      operands: parsed.operands.map((word) => textOf(word) ?? null),
      flags: longFlags,
    },
    writesFiles,
    usesDirectory: writesFiles && verb !== "worktree",
  };
}

/** The command's action and operands. A move or a run of a program counts only if it names a session. */
function actionOf(
  options: Options,
  isMove: boolean,
  namesSession: boolean,
): { action: OwnAction["action"]; operands: Argument[] } | null {
  const [verb, ...rest] = options.operands;
  const action = SUBCOMMAND_ACTIONS[`${verb} ${rest[0]}`];
  if (action) return { action, operands: rest[0] === "open" ? [] : rest.slice(1) };
  if (verb === "undo") return { action: "undo", operands: rest };
  if (verb === "changes" && options.has("--forget"))
    return { action: "forget", operands: options.values("--forget").map((path) => path ?? null) };
  if (verb === "ps" && options.has("--stop")) return { action: "stop-processes", operands: [] };
  if (!namesSession) return null;
  if (isMove || verb === "relocate") return { action: "move-session", operands: rest };
  return options.has("-c") || verb === "exec" || verb === "run" ? { action: "run", operands: [] } : null;
}

/** Decodes a word's bytes. Null (not known) and undefined (not given) pass through. */
function textOf(word: Argument | undefined): string | null | undefined {
  return word && toText(word);
}
