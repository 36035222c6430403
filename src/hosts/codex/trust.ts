import { callsCdsh } from "../../install/command-hooks.ts";
import { isObject, type JsonObject } from "../../system/json.ts";

const DEFAULT_TIMEOUTS: Record<string, number> = { session_end: 1, interrupt: 1 };

/** Our events that Codex will skip, because the user has not trusted them as they stand, or has switched them off. */
export function untrustedEvents(hooksPath: string, hooksFile: JsonObject, config: JsonObject): string[] {
  const states = isObject(config.hooks) && isObject(config.hooks.state) ? config.hooks.state : {};
  return Object.entries(isObject(hooksFile.hooks) ? hooksFile.hooks : {}).flatMap(([event, groups]) => {
    const index = Array.isArray(groups) ? groups.findIndex(callsCdsh("codex")) : -1;
    if (index < 0) return [];
    const label = event.replace(/\B[A-Z]/g, "_$&").toLowerCase();
    const state = states[`${hooksPath}:${label}:${index}:0`];
    const isTrusted =
      isObject(state) &&
      state.enabled !== false &&
      state.trusted_hash === trustHash(label, (groups as Group[])[index] as Group);
    return isTrusted ? [] : [event];
  });
}

interface Group {
  matcher?: string;
  hooks: [{ command: string }];
}

/** Codex hashes a hook with its defaults filled in and its keys in order. */
function trustHash(label: string, { matcher, hooks: [{ command }] }: Group): string {
  const hook = { async: false, command, timeout: DEFAULT_TIMEOUTS[label] ?? 600, type: "command" };
  return `sha256:${Bun.SHA256.hash(JSON.stringify({ event_name: label, hooks: [hook], matcher }), "hex")}`;
}
