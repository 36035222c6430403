import { type Invocation, Options } from "./invocation.ts";

// cdsh's own commands, inside an agent's command.

const LOOKS = ["pwd", "status", "history", "resolve", "context", "changes"];
const WORKTREE_VERBS = ["list", "diff", "land", "remove"];

export interface OwnCommand {
  /** Set when it moves a session: its name, such as `cdsh cd`. */
  move: string | null;
  /** The session that it names. Undefined for the caller's own. */
  session?: string | null;
  writesFiles: boolean;
  /** It starts a program in the shell's directory. */
  runsHere: boolean;
}

export function ownCommand({ args, variable }: Invocation): OwnCommand {
  const options = new Options(args, "--session --from --into --check -m --message");
  const [verb, operand, branch] = options.operands;
  const entersWorktree = verb === "worktree" && !WORKTREE_VERBS.includes(operand ?? "");
  // With no branch named, the worktree that goes is the session's own.
  const leavesWorktree = verb === "worktree" && operand === "land" && branch === undefined && !options.has("--keep");
  const isMove =
    operand !== undefined && !options.has("-h --help --dry-run") && (verb === "cd" || entersWorktree || leavesWorktree);
  const looks = LOOKS.includes(verb ?? "") || (verb === "worktree" && (operand === "list" || operand === "diff"));
  const writesFiles = verb !== "cd" && !looks;
  return {
    move: isMove ? `cdsh ${verb}${leavesWorktree ? " land" : ""}` : null,
    session: options.has("--session") ? options.value("--session") : variable("CDSH_SESSION"),
    writesFiles,
    runsHere: writesFiles && verb !== "worktree",
  };
}
