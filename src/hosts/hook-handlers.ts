import type { HookHandler } from "./contract.ts";

/** Apart from the registry, so that a hook loads one host's handler and no installer. */
// biome-ignore format: one a line
export const HOOK_HANDLERS: Record<string, () => Promise<{ handleHook: HookHandler }>> = {
  dsh: () => import("./dsh/hook.ts"),
  claude: () => import("./claude/hook.ts"),
  codex: () => import("./codex/hook.ts"),
  gemini: () => import("./gemini/hook.ts"),
  pi: () => import("./pi/hook.ts"),
  opencode: () => import("./opencode/hook.ts"),
};
