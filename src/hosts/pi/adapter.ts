import type { Adapter } from "../../adapter/contract.ts";
import { answerRelocation, decodePlugin, encodePlugin } from "../../adapter/plugin/server.ts";
import { type ToolTable, toolsOfKind } from "../../call/tool-call.ts";
import { parseObject } from "../../system/json.ts";
import { readSettingsText } from "../../system/user-files.ts";
import { expanded, OWN_SHELL_SETTING, piHome } from "./home.ts";

const TOOLS: ToolTable = {
  bash: { kind: "shell" },
  powershell: { kind: "runner" },
  read: { kind: "read", path: "path" },
  write: { kind: "write", path: "path" },
  edit: { kind: "write", path: "path" },
  grep: { kind: "search", path: "path" },
  find: { kind: "search", path: "path", pattern: "pattern" },
  ls: { kind: "search", path: "path" },
  // The calls that codemode makes come as events of their own.
  ...toolsOfKind("harmless", "cd codemode tool_search"),
};

/** pi turns these into plain spaces in every path that it is given. */
const ODD_SPACES = /[\u00a0\u2000-\u200a\u202f\u205f\u3000]/g;

export const adapter: Adapter = {
  name: "pi",
  title: "pi",
  tools: TOOLS,
  toolsInNotice: "bash, read, write, edit, grep, find and ls",
  decode: (payload) => decodePlugin(payload, adapter),
  encode: encodePlugin,
  answerOwn: answerRelocation,
  directCommand: () => ({ variables: ownShell() }),
  readPath(given) {
    const plain = given.replace(ODD_SPACES, " ").replace(/^@/, "");
    return plain.startsWith("file://") ? Bun.fileURLToPath(plain) : plain;
  },
  // A URL gets a directory's own odd spaces past pi unchanged.
  writePath: (path) => (path.search(ODD_SPACES) < 0 ? path : Bun.pathToFileURL(path).href),
};

function ownShell(): Record<string, string> {
  const shell = parseObject(readSettingsText(`${piHome()}/settings.json`) ?? "")?.[OWN_SHELL_SETTING];
  return typeof shell === "string" ? { CDSH_SHELL: expanded(shell, process.env, "/") } : {};
}
