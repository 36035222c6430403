import type { Adapter, CallChanges, CommandCall } from "../../adapter/contract.ts";
import { answerRelocation, decodePlugin, encodePlugin } from "../../adapter/plugin/server.ts";
import { echoReport, enteringOnFirstLine, type Wording } from "../../adapter/rewrite/wording.ts";
import { type ToolTable, toolsOfKind } from "../../call/tool-call.ts";
import { isOurLink } from "../../session/shell-links.ts";
import { parseObject } from "../../system/json.ts";
import { readSettingsText } from "../../system/user-files.ts";
import { expandPath, piHome, SAVED_SHELL_SETTING } from "./home.ts";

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

const WORDING: Wording = {
  entering: (directories, command) => enteringOnFirstLine(["cd", "-P", "--"], directories, command),
  avoidsPaths: false,
  readsProfile: false,
  report: echoReport,
};

/** Before 1.11, pi turns these into plain spaces in any path but a URL. */
const ODD_SPACES = /[\u00a0\u2000-\u200a\u202f\u205f\u3000]/;

export const adapter: Adapter = {
  name: "pi",
  title: "pi",
  tools: TOOLS,
  toolsInNotice: "bash, read, write, edit, grep, find and ls",
  decode: decodePlugin,
  encode: encodePlugin,
  answerOtherMessage: answerRelocation,
  placeCommand,
  readPath: (given) => (given.startsWith("file://") ? Bun.fileURLToPath(given) : given),
  writePath: (path) => (ODD_SPACES.test(path) ? Bun.pathToFileURL(path).href : path),
};

/** A project's own `shellPath`, or another extension's bash tool, starts a shell that is not cdsh. */
async function placeCommand(command: CommandCall): Promise<CallChanges> {
  // From extension.ts: undefined when pi cannot tell its setting, null when none is set.
  const { shellPath } = command.call.input;
  const namedShell = typeof shellPath === "string" ? expandPath(shellPath, process.env, command.hostDirectory) : null;
  const isCdsh = shellPath === undefined || (namedShell !== null && isOurLink(namedShell));
  const shell = isCdsh || namedShell === null ? userShell() : namedShell;
  const variables = shell === undefined ? {} : { variables: { CDSH_SHELL: shell } };
  if (isCdsh && !command.call.isForeign) return variables;
  const { rewriteCommand } = await import("../../adapter/rewrite/command.ts");
  return { ...(await rewriteCommand(command, WORDING)), ...variables };
}

function userShell(): string | undefined {
  const shell = parseObject(readSettingsText(`${piHome()}/settings.json`) ?? "")?.[SAVED_SHELL_SETTING];
  return typeof shell === "string" ? expandPath(shell, process.env, "/") : undefined;
}
