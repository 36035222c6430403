import { objectAt } from "../../adapter/settings.ts";
import { INHERITED_VARIABLES } from "../../environment/quick-check.ts";
import { isOurServer, refuseOtherServer, serverArguments } from "../../install/hooks-and-server.ts";
import { editToml } from "../../install/toml-settings.ts";
import { renamedPath } from "../../relocate/records.ts";
import type { ProjectData, Rename } from "../../relocate/storage.ts";
import { ID_VARIABLES } from "../../session/identity.ts";
import { attempt, CdshError, errorMessage } from "../../system/errors.ts";
import { isObject, type JsonObject } from "../../system/json.ts";
import { printable } from "../../system/text.ts";
import { parseToml, preservingBom, readSettingsText } from "../../system/user-files.ts";
import { codexHome } from "./home.ts";

// Codex rewrites config.toml itself and moves comments about, so our table is known by its name alone.
// The table is added and removed as text, because the TOML library drops the comments next to a table that it removes.

/** The table's header and the keys that cdsh writes in it. */
const OUR_LINES = /^\[mcp_servers\.cdsh\]\r?\n(?:(?:command|args|env_vars|required) = [^\n]*(?:\n|$))*/m;
/** The table with what the user or Codex has added to it, up to a blank line, a comment or another table. */
const OUR_TABLES = /(?:^\r?\n)?^\[mcp_servers\.cdsh[\].][^\n]*\n(?:[^\r\n#[][^\n]*(?:\n|$))*/gm;

/** Codex gives a server only a few variables unless it asks for more. */
const VARIABLES = [
  ...["CDSH_HOME", "CDSH_DEFAULT_DIR", "_DEFAULT_WORKING_DIR", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "CODEX_HOME"],
  ...["CDSH_FOLLOW", "CDSH_INSIDE", ...ID_VARIABLES.map(([name]) => name)],
  // The hook must see that an environment has been inherited.
  ...INHERITED_VARIABLES,
];

export function storedConfig(): JsonObject {
  return readConfig(readSettingsText(`${codexHome()}/config.toml`, 64 << 20));
}

function readConfig(text: string | null): JsonObject {
  try {
    return parseToml(text ?? "");
  } catch (error) {
    throw new CdshError(`it is ${errorMessage(error)}`);
  }
}

export function withServer(text: string | null, program: string): string {
  // Codex waits for a required server, so the first command's hook finds it running.
  const wanted = { command: program, args: serverArguments("codex"), env_vars: VARIABLES, required: true };
  const server = serverIn(readConfig(text));
  if (text !== null && Object.entries(wanted).every(([key, value]) => Bun.deepEquals(server?.[key], value)))
    return text;
  refuseOtherServer(server, "codex");
  const before = text ?? "";
  const newline = before.includes("\r\n") ? "\r\n" : "\n";
  const lines = Object.entries(wanted).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
  const table = ["[mcp_servers.cdsh]", ...lines, ""].join(newline);
  const gap = before === "" ? "" : before.endsWith("\n") ? newline : newline + newline;
  const after = server ? before.replace(OUR_LINES, () => table) : before + gap + table;
  return verifiedEdit(before, after, { ...server, ...wanted });
}

export function withoutServer(text: string | null): string | null {
  const server = serverIn(readConfig(text));
  if (text === null || !isOurServer(server, "codex")) return text;
  return verifiedEdit(text, text.replace(OUR_TABLES, ""), undefined) || null;
}

function serverIn({ mcp_servers }: JsonObject): JsonObject | undefined {
  return isObject(mcp_servers) && isObject(mcp_servers.cdsh) ? mcp_servers.cdsh : undefined;
}

/**
 * Returns `after`, which a regular expression made, if it parses to the wanted server and otherwise unchanged settings.
 * If not, as with an inline table, the TOML library makes the edit.
 */
function verifiedEdit(before: string, after: string, server: JsonObject | undefined): string {
  const otherSettings = (text: string): unknown => {
    const { mcp_servers, ...settings } = readConfig(text);
    return [settings, { ...(mcp_servers as JsonObject), cdsh: null }];
  };
  const fits = (): boolean =>
    Bun.deepEquals(otherSettings(before), otherSettings(after)) && Bun.deepEquals(serverIn(readConfig(after)), server);
  if (attempt(fits)) return after;
  return editToml(before, ({ mcp_servers: servers }) => {
    if (!isObject(servers)) throw new CdshError("its `mcp_servers` is not a table");
    if (server) servers.cdsh = server;
    else delete servers.cdsh;
  });
}

export function projectTrust(rename: Rename): ProjectData[] {
  const path = `${codexHome()}/config.toml`;
  const projects = objectAt(storedConfig(), "projects");
  return Object.keys(projects).flatMap((old): ProjectData[] => {
    const renamed = renamedPath(old, rename);
    const subject = `codex: the trust in ${printable(old)}`;
    if (renamed === old) return [];
    if (!rename.isGone) return [{ what: `${subject} stays, because that folder is still there` }];
    if (Object.hasOwn(projects, renamed)) return [{ what: `${subject} stays, because the new name has its own` }];
    return [
      {
        what: `${subject} goes to ${printable(renamed)}`,
        edits: [{ path, apply: (text) => preservingBom(text, (plain) => withProjectRenamed(plain, old, renamed)) }],
      },
    ];
  });
}

function withProjectRenamed(text: string | null, old: string, renamed: string): string | null {
  if (text === null || !Object.hasOwn(objectAt(readConfig(text), "projects"), old)) return text;
  return editToml(text, (settings) => {
    const entries = Object.entries(settings.projects as JsonObject);
    settings.projects = Object.fromEntries(entries.map(([path, entry]) => [path === old ? renamed : path, entry]));
  });
}
