import { pluginHandler } from "../../adapter/plugin/handler.ts";
import { rebasePath } from "../../guard/tool-call.ts";
import type { HookHandler } from "../../install/contract.ts";
import { parseObject } from "../../system/json.ts";
import { readSettingsText } from "../../system/user-files.ts";
import { expanded, OWN_SHELL_SETTING, piHome } from "./home.ts";

const FILE_TOOLS = new Map<string, "read" | "write">([
  ["read", "read"],
  ["write", "write"],
  ["edit", "write"],
]);
const SEARCH_TOOLS = ["grep", "find", "ls"];

/** pi turns these into plain spaces in every path that it is given. */
const ODD_SPACES = /[\u00a0\u2000-\u200a\u202f\u205f\u3000]/g;

export const handleHook: HookHandler = pluginHandler({
  name: "pi",
  tools: "bash, read, write, edit, grep, find and ls",
  relocatesLive: true,
  shellTool: "bash",
  beforeTool(session, config, tool, { path }) {
    if (tool === "bash") return { variables: ownShell() };
    const access = SEARCH_TOOLS.includes(tool) ? "read" : FILE_TOOLS.get(tool);
    if (access === undefined) return {};
    const rebased = rebasePath(session, config, asPiReadsIt(String(path ?? "")), access);
    // A URL gets a directory's own odd spaces past pi unchanged.
    return { changes: { path: rebased.search(ODD_SPACES) < 0 ? rebased : Bun.pathToFileURL(rebased).href } };
  },
});

/** The guard must judge the path that pi would open. */
function asPiReadsIt(path: string): string {
  const plain = path.replace(ODD_SPACES, " ").replace(/^@/, "");
  return plain.startsWith("file://") ? Bun.fileURLToPath(plain) : plain;
}

function ownShell(): Record<string, string> {
  const shell = parseObject(readSettingsText(`${piHome()}/settings.json`) ?? "")?.[OWN_SHELL_SETTING];
  return typeof shell === "string" ? { CDSH_SHELL: expanded(shell, process.env, "/") } : {};
}
