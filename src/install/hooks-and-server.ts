import { CdshError } from "../system/errors.ts";
import { isObject, type JsonObject } from "../system/json.ts";
import { shellQuote } from "../system/text.ts";
import type { Links } from "./contract.ts";
import { settingAt, withListItems, withoutSetting, withSetting } from "./json-settings.ts";

// Puts cdsh's hooks and MCP server into a host's JSON settings. Several hosts lay their hooks out alike: hooks.EVENT is
// a list of {matcher, hooks}.

export interface HookGroup extends JsonObject {
  matcher?: string;
  hooks: [JsonObject];
}

/** The groups that cdsh wants, by event. */
export type HookGroups = Record<string, HookGroup[]>;

/**
 * Returns a hook that runs `cdsh hook HOST`. If cdsh is missing or crashes, the exit code decides whether the host
 * blocks the call. `onFailure` is that code, or a `{ ...; }` shell group that chooses one.
 */
export function commandHook(links: Links, host: string, onFailure?: number | string): JsonObject {
  const fallback = typeof onFailure === "number" ? `exit ${onFailure}` : onFailure;
  return { type: "command", command: `${shellQuote(links.cdsh)} hook ${host}${fallback ? ` || ${fallback}` : ""}` };
}

/**
 * Returns a hook that calls cdsh's running MCP server, which saves starting a process. `fields` names the event's
 * fields to send, separated by spaces.
 */
export function serverHook(fields: string): JsonObject {
  const input = Object.fromEntries(fields.split(" ").map((field) => [field, `\${${field}}`]));
  return { type: "mcp_tool", server: "cdsh", tool: "hook", input };
}

/**
 * Makes `groups` cdsh's only hooks. They overwrite cdsh's existing groups in place, so that the user's hooks keep their
 * positions.
 */
export function withHooks(text: string | null, host: string, groups: HookGroups): string | null {
  const existingHooks = settingAt(text, ["hooks"]);
  const events = new Set([...Object.keys(groups), ...(isObject(existingHooks) ? Object.keys(existingHooks) : [])]);
  let result = text;
  for (const event of events) {
    const isHookList = Object.hasOwn(groups, event) || Array.isArray(settingAt(result, ["hooks", event]));
    if (isHookList) result = withListItems(result, ["hooks", event], groups[event] ?? [], callsCdsh(host));
  }
  return result;
}

export function withoutHooks(text: string | null, host: string): string | null {
  return withHooks(text, host, {});
}

/** Recognises cdsh's own groups. A group that the user has added a hook to counts as the user's. */
export function callsCdsh(host: string): (group: unknown) => boolean {
  const ourCommand = new RegExp(`/cdsh'? hook ${host}( \\|\\| (exit \\d|\\{ .*; \\}))?$`, "s");
  return (group) => {
    const [hook, another] = isObject(group) && Array.isArray(group.hooks) ? group.hooks : [];
    if (!isObject(hook) || another !== undefined) return false;
    return hook.type === "mcp_tool"
      ? hook.server === "cdsh" && hook.tool === "hook"
      : ourCommand.test(String(hook.command));
  };
}

const SERVER_PATH = ["mcpServers", "cdsh"];

export function serverArguments(host: string): string[] {
  return ["mcp", "--host", host];
}

/** cdsh's server is known by its arguments: the user may have a server of their own under the same name. */
export function isOurServer(server: unknown, host: string): boolean {
  return isObject(server) && Bun.deepEquals(server.args, serverArguments(host));
}

export function refuseOtherServer(server: unknown, host: string): void {
  if (server !== undefined && !isOurServer(server, host)) throw new CdshError("it has another MCP server called cdsh");
}

/** Adds cdsh's MCP server to JSON settings. What the host or the user has added to our entry stays. */
export function withServer(text: string | null, host: string, links: Links, fields: JsonObject = {}): string {
  const server = settingAt(text, SERVER_PATH);
  refuseOtherServer(server, host);
  return server === undefined
    ? withSetting(text, SERVER_PATH, { ...fields, command: links.cdsh, args: serverArguments(host) })
    : withSetting(text, [...SERVER_PATH, "command"], links.cdsh);
}

export function withoutServer(text: string | null, host: string): string | null {
  return isOurServer(settingAt(text, SERVER_PATH), host) ? withoutSetting(text, SERVER_PATH) : text;
}
