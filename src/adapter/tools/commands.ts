import { environmentNeed } from "../../call/environment.ts";
import { type Call, startCall } from "../../call/start.ts";
import { type ShellTool, textIn } from "../../call/tool-call.ts";
import { COMMAND_LIMIT } from "../../script/command.ts";
import { endsInCd } from "../../script/directory-commands.ts";
import { linksDirectory } from "../../session/shell-links.ts";
import { ENTRIES } from "../../system/entries.ts";
import { CdshError } from "../../system/errors.ts";
import { isDirectory } from "../../system/files.ts";
import { shellQuote, toBytes } from "../../system/text.ts";
import type { CallContext, CommandChanges } from "../contract.ts";
import { openingOf } from "../conversation/names.ts";
import { hostRoot, keepState } from "../conversation/state.ts";
import { hostCallOf } from "./pending-calls.ts";

/** A shell call is told where to start, so that the host judges it there. The shell enforces the guard. */
export async function beforeCommand(context: CallContext, tool: ShellTool): Promise<CommandChanges> {
  const { adapter, event, call, session, config, isGuarded, isDamaged, directory, hostDirectory } = context;
  const text = textIn(call.input, "command");
  if (tool.hasOwnShell && text === "") return {};
  if (text.length > COMMAND_LIMIT)
    throw new CdshError(
      `a command cannot be longer than ${COMMAND_LIMIT} characters.\nWrite it to a file, and run that.`,
    );
  const fault = isGuarded && !tool.hasOwnShell ? adapter.shellFault?.() : null;
  if (fault) throw new CdshError(`this session has a guard, which cannot be enforced: ${fault}`);
  // A host spends one command on finding its own directory gone. That must not be the `cd` which a refusal asks for.
  const isSpent = directory === null && event.directory !== undefined && !isDirectory(event.directory);
  if (isSpent && !adapter.shellFault?.()) return { remarks: [] };
  const withheld = await adapter.withholdCommand?.(context, text);
  if (withheld) return { ...withheld, remarks: [] };
  const given = tool.workdir ? textIn(call.input, tool.workdir) : "";
  const named = given || (placedIn(context) ?? undefined);
  const opening = openingOf(adapter, event);
  const start = await startCall({
    opening,
    session: isDamaged ? undefined : session,
    config,
    text: toBytes(text),
    workdir: named,
    isHook: true,
    hostCall: hostCallOf(session.id, call),
  });
  const workdir =
    named === undefined || (start.reason === "recovery" && start.directory !== named) ? null : start.directory;
  const { remarks } = start;
  if (tool.hasOwnShell) return beforeOwnShell(context, tool, text, { ...start, directory: workdir ?? context.base() });
  // Only cdsh's own shell, or a host that keeps a directory, can take a way out.
  if (workdir === null && directory === null && event.directory === undefined && adapter.shellFault?.()) context.base();
  const target = workdir ?? directory;
  const isRight = target === null || given.startsWith("/") || directory === hostDirectory;
  const changes = tool.workdir && !isRight ? { [tool.workdir]: target } : {};
  const directed = (await adapter.directCommand?.({ ...context, text, start, workdir, changes })) ?? { changes };
  if (event.directory === undefined && endsInCd(start.command) && adapter.shellFault?.())
    keepState(session, { unfollowedCd: session.record.revision });
  return { ...directed, remarks, writers: [...new Set(start.effects.map(({ program }) => program))] };
}

/** Where a guard or an environment needs it, that shell becomes cdsh. */
async function beforeOwnShell(
  { session, isGuarded }: CallContext,
  tool: ShellTool,
  text: string,
  start: Call,
): Promise<CommandChanges> {
  const { isNeeded, remarks } = isGuarded ? { isNeeded: true, remarks: [] } : await environmentNeed(start);
  const words = ["--session", session.id, "--workdir", start.directory, "-c", text].map(inertWord);
  const command = ["exec", `${linksDirectory()}/cdsh`, ENTRIES.encodedCommand, ...words].map(shellQuote).join(" ");
  const changes = { [tool.workdir ?? "workdir"]: start.directory, ...(isNeeded && { command }) };
  return { changes, remarks: [...start.remarks, ...remarks] };
}

/** That shell may put the command in double quotes, where `$(...)` would run before the guard. The rest stays readable. */
function inertWord(word: string): string {
  return word.replace(/[%$`\x00-\x1f]/g, (character) => encodeURIComponent(character));
}

/** Where the host has placed a call by itself, if it has. */
export function placedIn({ call, session }: CallContext): string | null {
  return call.startsIn !== undefined && (call.isPlaced || call.startsIn !== hostRoot(session)) ? call.startsIn : null;
}
