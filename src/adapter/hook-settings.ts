import type { ToolTable } from "../call/tool-call.ts";
import type { Links } from "../install/contract.ts";
import { commandHook, type HookGroups } from "../install/hooks-and-server.ts";

// Parts of the hook settings that several hosts' installers write.

/** The exit codes by which a hook that has failed stops what it was asked about, or only shows a warning. */
export const HOOK_BLOCKS = 2;
export const HOOK_WARNS = 1;

/** Hooks for these events that only warn on failure, since a missing cdsh must not block a prompt or a turn's end. */
export function warningHooks(links: Links, host: string, events: string[]): HookGroups {
  return Object.fromEntries(events.map((event) => [event, [{ hooks: [commandHook(links, host, HOOK_WARNS)] }]]));
}

/** The tools that need no hook before them. */
export function harmlessTools(tools: ToolTable): string[] {
  return Object.keys(tools).filter((name) => tools[name]?.kind === "harmless");
}
