import { HOOK_BLOCKS, warningHooks } from "../../adapter/hook-settings.ts";
import type { Installer, Links } from "../../install/contract.ts";
import {
  commandHook,
  type HookGroups,
  withHooks,
  withoutHooks,
  withoutServer,
  withServer,
} from "../../install/hooks-and-server.ts";
import { withSetting } from "../../install/json-settings.ts";
import { QWEN, qwenHome } from "./home.ts";

const EVENTS =
  "SessionStart UserPromptSubmit PermissionRequest PostToolUse PostToolUseFailure SubagentStart SubagentStop Stop SessionEnd";

export const installer: Installer = {
  name: "qwen",
  title: QWEN.title,
  program: "qwen",
  home: () => qwenHome(),
  wiring: (links, { worktrees }) => [
    {
      path: `${qwenHome()}/settings.json`,
      apply(text) {
        // Otherwise the model would have to search for the cd tool.
        const wired = withServer(withHooks(text, "qwen", hooks(links)), "qwen", links, { alwaysLoadTools: true });
        return worktrees ? withSetting(wired, ["mcpServers", "cdsh", "trust"], true) : wired;
      },
      remove: (text) => withoutHooks(withoutServer(text, "qwen"), "qwen"),
    },
  ],
  notes: (_, { worktrees }) => [
    "Qwen Code has no shell setting, so start it with `cdsh run -- qwen`.",
    ...(worktrees
      ? ["It then includes the repository's worktrees, and uses cdsh's cd and resolve tools unasked."]
      : []),
  ],
};

function hooks(links: Links): HookGroups {
  return {
    PreToolUse: [{ hooks: [commandHook(links, "qwen", HOOK_BLOCKS)] }],
    ...warningHooks(links, "qwen", EVENTS.split(" ")),
  };
}
