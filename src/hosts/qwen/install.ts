import type { Host, Links } from "../../install/contract.ts";
import {
  commandHook,
  type HookGroups,
  withHooks,
  withoutHooks,
  withoutServer,
  withServer,
} from "../../install/hooks-and-server.ts";
import { withSetting } from "../../install/json-settings.ts";
import { qwenHome } from "./home.ts";

const EVENTS =
  "SessionStart UserPromptSubmit PermissionRequest PostToolUse PostToolUseFailure SubagentStart SubagentStop Stop SessionEnd";
const BLOCKS = 2;
const WARNS = 1;

export const installer: Host = {
  name: "qwen",
  title: "Qwen Code",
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
  const group = (onFailure: number): HookGroups[string] => [{ hooks: [commandHook(links, "qwen", onFailure)] }];
  return { PreToolUse: group(BLOCKS), ...Object.fromEntries(EVENTS.split(" ").map((event) => [event, group(WARNS)])) };
}
