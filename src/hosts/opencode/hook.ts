import { rebasePatch } from "../../adapter/patch.ts";
import { pluginHandler } from "../../adapter/plugin/handler.ts";
import type { PluginReply } from "../../adapter/plugin/protocol.ts";
import { rebasePath, rebaseToolCall, type ToolTable } from "../../guard/tool-call.ts";
import type { HookHandler } from "../../install/contract.ts";
import type { Config } from "../../session/config.ts";
import { faultOf, sessionPosition } from "../../session/directory.ts";
import type { Session } from "../../session/session.ts";

const TOOLS: ToolTable = {
  bash: { field: "workdir", access: null },
  read: { field: "filePath", access: "read" },
  lsp: { field: "filePath", access: "read" },
  write: { field: "filePath", access: "write" },
  edit: { field: "filePath", access: "write" },
  glob: { field: "path", access: "read", fillsIn: true },
  grep: { field: "path", access: "read", fillsIn: true },
};

export const handleHook: HookHandler = pluginHandler({
  name: "opencode",
  tools: "bash, read, write, edit, apply_patch, glob and grep",
  relocatesLive: false,
  shellTool: "bash",
  beforeTool(session, config, tool, input) {
    if (tool === "bash" && !input.workdir) return commandWithoutWorkdir(session, config);
    if (tool === "apply_patch" && typeof input.patchText === "string") {
      return {
        changes: { patchText: rebasePatch(input.patchText, (path) => rebasePath(session, config, path, "write")) },
      };
    }
    const rebased = Object.entries(rebaseToolCall(session, config, TOOLS, tool, input));
    const changes = Object.fromEntries(rebased.filter(([field, value]) => value !== input[field]));
    return tool === "bash"
      ? { changes, variables: { CDSH_WORKDIR: String(changes.workdir ?? input.workdir) } }
      : { changes };
  },
});

/** OpenCode judges a command's paths from its workdir, so it is told the real one. A broken one is the shell's to refuse. */
function commandWithoutWorkdir({ record }: Session, config: Config): PluginReply {
  const { directory } = sessionPosition(record, config);
  return directory === record.workspace || faultOf(record, config) ? {} : { changes: { workdir: directory } };
}
