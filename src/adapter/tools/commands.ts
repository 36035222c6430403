import { type ShellTool, textIn } from "../../call/tool-call.ts";
import { linksDirectory } from "../../session/shell-links.ts";
import { CdshError } from "../../system/errors.ts";
import { isDirectory, realPath } from "../../system/files.ts";
import { absolutePath } from "../../system/paths.ts";
import { printable, shellQuote } from "../../system/text.ts";
import type { CallContext, CommandChanges } from "../contract.ts";
import { hostRoot } from "../conversation/state.ts";

/** A shell call is told where to start, so that the host judges it there. The shell enforces the guard. */
export async function beforeCommand(context: CallContext, tool: ShellTool): Promise<CommandChanges> {
  const { adapter, call, isGuarded, directory, hostDirectory } = context;
  const text = textIn(call.input, "command");
  if (tool.hasOwnShell) return beforeOwnShell(context, tool, text);
  const fault = isGuarded ? adapter.shellFault?.() : null;
  if (fault) throw new CdshError(`this session has a guard, which cannot be enforced: ${fault}`);
  const given = tool.workdir ? textIn(call.input, tool.workdir) : "";
  const workdir = ownWorkdir(context, tool);
  // A broken directory is the shell's to refuse, since it knows the ways out.
  if (workdir === null && directory === null && context.event.directory === undefined && adapter.shellFault?.())
    context.base();
  const start = workdir ?? directory;
  const isRight = start === null || given.startsWith("/") || directory === hostDirectory;
  const changes = tool.workdir && !isRight ? { [tool.workdir]: start } : {};
  return adapter.directCommand?.({ ...context, text, workdir, changes }) ?? { changes };
}

/** Where a guard or an environment needs it, that shell becomes cdsh. */
function beforeOwnShell(context: CallContext, tool: ShellTool, text: string): CommandChanges {
  const { session, config, isGuarded } = context;
  if (text === "") return {};
  const start = ownWorkdir(context, tool) ?? context.base();
  const words = ["--session", session.id, "--workdir", start, "-c", text].map(inertWord);
  const command = ["exec", `${linksDirectory()}/cdsh`, "--cdsh-words", ...words].map(shellQuote).join(" ");
  return { changes: { [tool.workdir ?? "workdir"]: start, ...((isGuarded || config.environment) && { command }) } };
}

/** That shell may put the command in double quotes, where `$(...)` would run before the guard. The rest stays readable. */
function inertWord(word: string): string {
  return word.replace(/[%$`\x00-\x1f]/g, (character) => encodeURIComponent(character));
}

/** Where the host has placed a call by itself, if it has. */
export function placedIn({ call, session }: CallContext): string | null {
  return call.startsIn !== undefined && (call.isPlaced || call.startsIn !== hostRoot(session)) ? call.startsIn : null;
}

export function ownWorkdir(context: CallContext, tool: ShellTool): string | null {
  const given = tool.workdir ? textIn(context.call.input, tool.workdir) : "";
  if (given === "") return placedIn(context);
  const path = absolutePath(given, context.base);
  if (isDirectory(path)) return realPath(path) ?? path;
  throw new CdshError(`the workdir ${printable(path)} is not a directory.\nCreate it, or name another.`);
}
