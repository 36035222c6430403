import { HOSTS } from "../hosts/index.ts";
import { ID_VARIABLES, isBoundName } from "../session/identity.ts";
import { CdshError } from "../system/errors.ts";
import { isDirectory } from "../system/files.ts";
import { spawn } from "../system/spawn.ts";
import { suggestedWord } from "../system/text.ts";
import { PROGRESS_VARIABLE } from "../worktree/progress.ts";
import { linesFrom } from "./data/watch.ts";
import type { Deed } from "./question.ts";
import type { SessionSummary } from "./state.ts";

// Checkouts are changed by cdsh's own commands, so the screen has no rules of its own, and stays awake meanwhile.

export type CommandDeed = Exclude<Deed, { session: string }>;

export interface Run {
  directory: string;
  isDry: boolean;
  signal?: AbortSignal;
  /** With all that it has said so far. */
  onText?(text: string): void;
}

export interface Result {
  hasSucceeded: boolean;
  output: string;
  messages: string;
}

export async function runDeed(deed: CommandDeed, { directory, isDry, signal, onText }: Run): Promise<Result> {
  const env = { ...usersEnvironment(), [PROGRESS_VARIABLE]: "1" };
  const argv = [process.execPath, ...argumentsFor(deed, isDry ? "--dry-run" : "--yes")];
  const child = spawn(argv, { cwd: directory, env, stderr: "pipe", detached: true, signal, killSignal: "SIGINT" });
  const output = child.stdout.text();
  const said: string[] = [];
  for await (const lines of linesFrom(child.stderr)) {
    said.push(...lines.filter((line) => !line.startsWith("\r")));
    const progress = lines.at(-1)?.startsWith("\r") ? lines.at(-1)?.slice(1) : "";
    onText?.([...said, ...(progress ? [progress] : [])].join("\n"));
  }
  return { hasSucceeded: (await child.exited) === 0, output: (await output).trimEnd(), messages: said.join("\n") };
}

/** Without the id of a session that this screen was opened on. */
export function usersEnvironment(): NodeJS.ProcessEnv {
  const env = { ...process.env };
  for (const [variable] of ID_VARIABLES) delete env[variable];
  return env;
}

function argumentsFor(deed: CommandDeed, consent: string): string[] {
  switch (deed.type) {
    case "land":
      return ["worktree", "land", deed.root, consent, ...(deed.squash ? ["--squash"] : [])];
    case "remove":
      return ["worktree", "remove", deed.root, consent, ...(deed.force ? ["--force"] : [])];
    case "undo":
      return ["undo", String(deed.id), consent];
    case "add":
      if (deed.branch.startsWith("-")) throw new CdshError("a branch's name cannot start with a dash.");
      return ["worktree", "add", deed.branch];
  }
}

/** For the user's shell. A session that the user named does not hold its conversation's id, so the host lists them. */
export function resumeCommand({ id, host, workspace }: SessionSummary): string {
  const entry = HOSTS.find(({ name }) => name === host);
  if (!entry) throw new CdshError("no host that cdsh knows keeps this session's conversation.");
  if (!isDirectory(workspace))
    throw new CdshError(
      "its workspace is gone. Undo the removal, or give it another with ^O on a directory of its history.",
    );
  const { byId, unknown } = entry.resume;
  const words = byId === undefined || isBoundName(id) ? unknown : byId + suggestedWord(id);
  return `cd ${suggestedWord(workspace)} && ${entry.launch ? "cdsh run -- " : ""}${entry.name} ${words}`;
}
