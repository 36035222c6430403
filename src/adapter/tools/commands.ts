import { startCallInHook } from "../../call/start.ts";
import { type ShellTool, textIn } from "../../call/tool-call.ts";
import { COMMAND_LIMIT } from "../../script/command.ts";
import { endsInCd } from "../../script/directory-commands.ts";
import { CdshError } from "../../system/errors.ts";
import { isDirectory } from "../../system/files.ts";
import { toBytes } from "../../system/text.ts";
import type { CallChanges, CallContext, CommandCall } from "../contract.ts";
import { openingOf } from "../conversation/names.ts";
import { saveState } from "../conversation/state.ts";
import type { ToolCall } from "../event.ts";
import { hostChosenDirectory } from "./context.ts";
import { hostCallOf } from "./pending-calls.ts";

// The hook before a shell command.

export function refuseUnsafeCommand({ adapter, call, isGuarded }: CallContext): void {
  if (textIn(call.input, "command").length > COMMAND_LIMIT)
    throw new CdshError(
      `a command cannot be longer than ${COMMAND_LIMIT} characters.\nWrite it to a file, and run that.`,
    );
  const fault = isGuarded ? adapter.shellFault?.() : null;
  if (fault) throw new CdshError(unenforceableGuard(fault));
}

/** The refusal for a guarded session whose commands do not pass through cdsh. */
export function unenforceableGuard(shellFault: string): string {
  return `this session has a guard, which cannot be enforced: ${shellFault}`;
}

/** Tells a shell call where to start, so that the host judges it there. The guard is left to the shell. */
export async function beforeCommand(context: CallContext, tool: ShellTool): Promise<CallChanges> {
  const { adapter, event, call, session, directory, hostDirectory } = context;
  // A host whose own directory is gone skips the next command, so there is no need to check whether it may run.
  const willBeSkipped = directory === null && event.directory !== undefined && !isDirectory(event.directory);
  if (willBeSkipped && !adapter.shellFault?.()) return { remarks: [] };
  const { text, start, workdir } = await startCommand(context, tool);
  // A `cd` leads out of a broken directory only if cdsh is the shell, or the host tracks a directory of its own.
  const canFollowCd = (): boolean => event.directory !== undefined || !adapter.shellFault?.();
  const target = workdir ?? directory;
  if (target === null && !canFollowCd()) context.requireDirectory();
  const needsWorkdir = target !== null && !givenWorkdir(call, tool).startsWith("/") && directory !== hostDirectory;
  const changes = tool.workdir && needsWorkdir ? { [tool.workdir]: target } : {};
  const rewrite = (await adapter.placeCommand?.({ ...context, text, start, workdir, changes })) ?? { changes };
  if (endsInCd(start.command) && !canFollowCd()) saveState(session, { unfollowedCd: session.record.revision });
  return { ...rewrite, remarks: start.remarks, writers: [...new Set(start.effects.map(({ program }) => program))] };
}

/** Works out where a command starts, judges it, and takes its checkpoint. Does not run it. */
export async function startCommand(
  context: CallContext,
  tool: ShellTool,
): Promise<Pick<CommandCall, "text" | "start" | "workdir">> {
  const { adapter, event, call, session, config, isDamaged } = context;
  const text = textIn(call.input, "command");
  const namedWorkdir = givenWorkdir(call, tool) || (hostChosenDirectory(context) ?? undefined);
  const start = await startCallInHook({
    opening: openingOf(adapter, event),
    session: isDamaged ? undefined : session,
    config,
    text: toBytes(text),
    workdir: namedWorkdir,
    hostCall: hostCallOf(session.id, call),
  });
  const hasWorkdir = namedWorkdir !== undefined && (start.reason !== "recovery" || start.directory === namedWorkdir);
  return { text, start, workdir: hasWorkdir ? start.directory : null };
}

function givenWorkdir({ input }: ToolCall, { workdir }: ShellTool): string {
  return workdir ? textIn(input, workdir) : "";
}
