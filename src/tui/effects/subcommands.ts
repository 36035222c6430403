import { ID_VARIABLES } from "../../session/identity.ts";
import { CdshError } from "../../system/errors.ts";
import { spawn } from "../../system/spawn.ts";
import { PROGRESS_VARIABLE } from "../../worktree/progress.ts";
import { linesFrom } from "../data/lines.ts";
import type { UserAction } from "../state/confirmation.ts";

// The TUI lands, removes and undoes by running cdsh's commands as child processes. So it repeats none of their checks,
// and still takes keys meanwhile.

/** The check of `land` may print any amount, so only the end is kept. */
const MAX_MESSAGE_LINES = 2000;

export type CheckoutAction = Exclude<UserAction, { session: string }>;

interface SubcommandOptions {
  directory: string;
  consent: "--dry-run" | "--yes";
  signal?: AbortSignal;
  /** Called with all the messages so far. */
  onText?(text: string): void;
}

interface SubcommandResult {
  hasSucceeded: boolean;
  output: string;
  /** The command's stderr, without its progress lines. */
  messages: string;
}

export async function runSubcommand(
  action: CheckoutAction,
  { directory, consent, signal, onText }: SubcommandOptions,
): Promise<SubcommandResult> {
  const env = { ...environmentWithoutSession(), [PROGRESS_VARIABLE]: "1" };
  const argv = [process.execPath, ...argumentsFor(action, consent)];
  const child = spawn(argv, { cwd: directory, env, stderr: "pipe", detached: true, signal, killSignal: "SIGINT" });
  const output = child.stdout.text();
  let messages: string[] = [];
  for await (const lines of linesFrom(child.stderr)) {
    const added = lines.filter((line) => !isProgress(line)).map((line) => Bun.stripANSI(line));
    messages = [...messages, ...added].slice(-MAX_MESSAGE_LINES);
    const progress = lines.slice(-1).filter(isProgress);
    onText?.([...messages, ...progress.map((line) => line.slice(1))].join("\n"));
  }
  return { hasSucceeded: (await child.exited) === 0, output: (await output).trimEnd(), messages: messages.join("\n") };
}

/** A line that starts with a carriage return is progress, which the next line replaces. */
function isProgress(line: string): boolean {
  return line.startsWith("\r");
}

/** The user's own commands must not act as the session that the TUI was opened on. */
export function environmentWithoutSession(): NodeJS.ProcessEnv {
  const env = { ...process.env };
  for (const [variable] of ID_VARIABLES) delete env[variable];
  return env;
}

function argumentsFor(action: CheckoutAction, consent: string): string[] {
  switch (action.type) {
    case "land":
      return ["worktree", "land", action.root, consent, ...(action.squash ? ["--squash"] : [])];
    case "remove":
      return ["worktree", "remove", action.root, consent, ...(action.force ? ["--force"] : [])];
    case "undo":
      return ["undo", String(action.id), consent];
    case "add":
      if (action.branch.startsWith("-")) throw new CdshError("a branch's name cannot start with a dash.");
      return ["worktree", "add", action.branch];
  }
}
