import { callsCdsh, type HookGroup } from "../../install/hooks-and-server.ts";
import { isObject, type JsonObject } from "../../system/json.ts";

const DEFAULT_TIMEOUTS: Record<string, number> = { session_end: 1, interrupt: 1 };

/** Our events that Codex will skip, because the user has not trusted them as they stand, or has switched them off. */
export function untrustedEvents(hooksPath: string, hooksFile: JsonObject, config: JsonObject): string[] {
  const states = isObject(config.hooks) && isObject(config.hooks.state) ? config.hooks.state : {};
  return Object.entries(isObject(hooksFile.hooks) ? hooksFile.hooks : {}).flatMap(([event, groups]) => {
    const label = event.replace(/\B[A-Z]/g, "_$&").toLowerCase();
    const isSkipped = (group: unknown, index: number): boolean => {
      if (!callsCdsh("codex")(group)) return false;
      const state = states[`${hooksPath}:${label}:${index}:0`];
      return !isObject(state) || state.enabled === false || state.trusted_hash !== trustHash(label, group as HookGroup);
    };
    return Array.isArray(groups) && groups.some(isSkipped) ? [event] : [];
  });
}

/** Codex hashes a hook with its defaults filled in and its keys in order. */
function trustHash(label: string, { matcher, hooks: [given] }: HookGroup): string {
  const hook = { ...(given.type === "command" && { async: false }), timeout: DEFAULT_TIMEOUTS[label] ?? 600, ...given };
  const inOrder = (_key: string, value: unknown): unknown =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  return `sha256:${Bun.SHA256.hash(JSON.stringify({ event_name: label, hooks: [hook], matcher }, inOrder), "hex")}`;
}
