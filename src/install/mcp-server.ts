import { CdshError } from "../system/errors.ts";
import { isObject, type JsonObject } from "../system/json.ts";
import type { Links } from "./contract.ts";
import { settingAt, withoutSetting, withSetting } from "./json-settings.ts";

const SERVER = ["mcpServers", "cdsh"];

export function serverArguments(host: string): string[] {
  return ["mcp", "--host", host];
}

/** Ours is known by its arguments: the user may have a server of their own under the same name. */
export function isOurServer(server: unknown, host: string): boolean {
  return isObject(server) && Bun.deepEquals(server.args, serverArguments(host));
}

export function refuseOtherServer(server: unknown, host: string): void {
  if (server !== undefined && !isOurServer(server, host)) throw new CdshError("it has another MCP server called cdsh");
}

/** For JSON settings. What the host or the user has added to our entry stays. */
export function withServer(text: string | null, host: string, links: Links, fields: JsonObject = {}): string {
  const server = settingAt(text, SERVER);
  refuseOtherServer(server, host);
  return server === undefined
    ? withSetting(text, SERVER, { ...fields, command: links.cdsh, args: serverArguments(host) })
    : withSetting(text, [...SERVER, "command"], links.cdsh);
}

export function withoutServer(text: string | null, host: string): string | null {
  return isOurServer(settingAt(text, SERVER), host) ? withoutSetting(text, SERVER) : text;
}
