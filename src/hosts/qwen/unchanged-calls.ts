import { resolve } from "node:path";
import type { CallContext } from "../../adapter/contract.ts";
import { openingSentence } from "../../adapter/notice/text.ts";
import { type Tool, writtenPaths } from "../../call/tool-call.ts";
import { sessionPosition } from "../../session/directory.ts";
import { CdshError } from "../../system/errors.ts";
import type { JsonObject } from "../../system/json.ts";
import { isWithin } from "../../system/paths.ts";
import { printable } from "../../system/text.ts";

// Qwen Code ignores a hook's rewrite. So a call that needs a change is denied with that change, for the model to make.

/** Throws unless the call is right without `changes`. */
export function requireUnchanged(context: CallContext, tool: Tool, changes: JsonObject = {}): void {
  const { call, session, config, directory, hostDirectory } = context;
  if (directory === hostDirectory) return;
  // This host's model gives absolute paths in place of relative ones. Such a write must not recreate a lost directory.
  const isInside = (path: string): boolean => isWithin(path, sessionPosition(session.record, config).directory);
  if (directory === null && writtenPaths(tool, call.input).some(isInside)) context.requireDirectory();
  const needed = tool.kind === "subagent" ? subagentChanges(context) : changes;
  if (Object.keys(needed).length === 0) return;
  throw new CdshError(
    `Qwen Code would resolve this call's paths against ${printable(hostDirectory)}.\n` +
      `Repeat it with ${printable(JSON.stringify(needed))}`,
  );
}

/** Qwen Code tells a subagent where it works only when it starts it in a worktree, by `working_dir` or `isolation`. */
function subagentChanges({ call, directory, hostDirectory }: CallContext): JsonObject {
  const argument = (field: string): string => String(call.input[field] ?? "");
  const workdir = argument("working_dir").trim();
  if (directory === null || workdir.startsWith("/")) return {};
  if (workdir !== "") return { working_dir: resolve(directory, workdir) };
  if (argument("isolation") !== "" || argument("prompt").includes(directory)) return {};
  const sentence = openingSentence({ directory, workspace: hostDirectory });
  throw new CdshError(`a subagent is not told where it works.\nRepeat the call with this in its prompt: ${sentence}`);
}
