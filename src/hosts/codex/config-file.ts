import { CdshError, errorMessage } from "../../system/errors.ts";
import { isObject, type JsonObject } from "../../system/json.ts";

// Codex rewrites config.toml itself and moves comments about, so our table is known by its name alone.

const OUR_TABLE = /(?:^\r?\n)?^\[mcp_servers\.cdsh\][^\n]*\n(?:(?:command|args|env_vars) = [^\n]*(?:\n|$))*/m;
const OUR_KEYS = ["command", "args", "env_vars"];
const ARGS = ["mcp", "--host", "codex"];

/** Codex gives a server only a few variables unless it asks for more. */
const VARIABLES = ["CDSH_HOME", "CDSH_DEFAULT_DIR", "_DEFAULT_WORKING_DIR", "XDG_STATE_HOME", "XDG_CONFIG_HOME"];

export function readConfig(text: string | null): JsonObject {
  try {
    return Bun.TOML.parse(text ?? "") as JsonObject;
  } catch (error) {
    throw new CdshError(`it is not valid TOML (${errorMessage(error)})`);
  }
}

export function withServer(text: string | null, program: string): string {
  const wanted = { command: program, args: ARGS, env_vars: VARIABLES };
  const server = serverIn(readConfig(text));
  if (text !== null && Object.entries(wanted).every(([key, value]) => Bun.deepEquals(server?.[key], value)))
    return text;
  if (server && !isOurs(server)) throw new CdshError("it has another MCP server called cdsh");
  const rest = withoutServer(text) ?? "";
  const newline = rest.includes("\r\n") ? "\r\n" : "\n";
  const lines = Object.entries(wanted).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
  const gap = rest === "" ? "" : rest.endsWith("\n") ? newline : newline + newline;
  return checked(rest, rest + gap + ["[mcp_servers.cdsh]", ...lines, ""].join(newline));
}

export function withoutServer(text: string | null): string | null {
  const server = serverIn(readConfig(text));
  if (text === null || !server || !isOurs(server)) return text;
  const result = checked(text, text.replace(OUR_TABLE, ""));
  if (serverIn(readConfig(result)) || Object.keys(server).some((key) => !OUR_KEYS.includes(key))) throw byHand();
  return result || null;
}

function serverIn({ mcp_servers }: JsonObject): JsonObject | undefined {
  return isObject(mcp_servers) && isObject(mcp_servers.cdsh) ? mcp_servers.cdsh : undefined;
}

function isOurs(server: JsonObject): boolean {
  return Bun.deepEquals(server.args, ARGS);
}

/** The text is edited by pattern, so the parser confirms that every other setting is as it was. */
function checked(before: string, after: string): string {
  const others = (text: string): unknown => {
    const { mcp_servers, ...settings } = readConfig(text);
    return [settings, { ...(mcp_servers as JsonObject), cdsh: null }];
  };
  try {
    if (Bun.deepEquals(others(before), others(after))) return after;
  } catch {
    // Reported below.
  }
  throw byHand();
}

function byHand(): CdshError {
  return new CdshError(
    "its `mcp_servers` are laid out in a way that cdsh cannot change safely, so `mcp_servers.cdsh` needs editing by hand",
  );
}
