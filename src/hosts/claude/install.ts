import { basename, dirname } from "node:path";
import { type HookEvents, withHooks, withoutHooks } from "../../install/command-hooks.ts";
import type { FileEdit, Host, Links } from "../../install/contract.ts";
import { settingAt, withoutSetting, withSetting } from "../../install/json-settings.ts";
import { withoutServer, withServer } from "../../install/mcp-server.ts";
import { FILES, sessionsDirectory } from "../../session/locations.ts";
import { homeDirectory } from "../../system/paths.ts";
import { shellQuote } from "../../system/text.ts";
import { inspectSettings, isOurShellLink } from "./findings.ts";
import { claudeHome } from "./home.ts";
import { KNOWN_TOOLS } from "./tools.ts";

const TOOLS = KNOWN_TOOLS.join("|");
const BEFORE_TOOL: HookEvents = { PreToolUse: TOOLS };
const OTHER_EVENTS: HookEvents = {
  PostToolUse: TOOLS,
  PostToolUseFailure: "Bash",
  SessionStart: null,
  UserPromptSubmit: null,
  SubagentStart: null,
  SubagentStop: null,
  Stop: null,
  SessionEnd: null,
};

const SHELL = ["env", "CLAUDE_CODE_SHELL"];
const REAL_SHELL = ["env", "CDSH_SHELL"];

export const installer: Host = {
  name: "claude",
  title: "Claude Code",
  program: "claude",
  home: claudeHome,
  wiring: (links) => [settings(links), server(links)],
  notes: () => [
    "Restart Claude Code. No permission was changed, so it asks before using the cd tool, mcp__cdsh__cd.",
    "To work outside a project, as in a worktree beside it, allow that directory with /add-dir or permissions.additionalDirectories.",
    ...inspectSettings().flatMap(({ ok, message, fix }) => (ok ? [] : [`warning: ${message}\n${fix}`])),
  ],
  inspect: inspectSettings,
};

function settings(links: Links): FileEdit {
  // Exit code 2 blocks: a prompt for good, and the end of a turn too. Only a tool call may be blocked, and with cdsh
  // itself missing or crashing, only when some session has a guard.
  const guards = `${shellQuote(sessionsDirectory())}/*/${FILES.guard}`;
  const blockIfGuarded = `{ ls ${guards} >/dev/null 2>&1 && exit 2; exit 1; }`;
  return {
    path: `${claudeHome()}/settings.json`,
    apply: (text) => {
      const hooked = withHooks(withShell(text, links), "claude", links, BEFORE_TOOL, blockIfGuarded);
      return withHooks(hooked, "claude", links, OTHER_EVENTS, 1);
    },
    remove: (text) => withoutShell(withoutHooks(text, "claude", { ...BEFORE_TOOL, ...OTHER_EVENTS })),
  };
}

/** The link's name tells the host which syntax to use. A shell that the user had chosen stays the real one. */
function withShell(text: string | null, links: Links): string {
  const current = settingAt(text, SHELL);
  const chosen = typeof current === "string" && current !== "" ? current : null;
  const isZsh = basename(chosen ?? process.env.SHELL ?? "").includes("zsh");
  const linked = withSetting(text, SHELL, isZsh ? `${dirname(links.bash)}/zsh` : links.bash);
  const isTheirs = chosen !== null && !isOurShellLink(chosen) && settingAt(text, REAL_SHELL) === undefined;
  return isTheirs ? withSetting(linked, REAL_SHELL, chosen) : linked;
}

function withoutShell(text: string | null): string | null {
  if (!isOurShellLink(settingAt(text, SHELL))) return text;
  const theirs = settingAt(text, REAL_SHELL);
  return theirs === undefined
    ? withoutSetting(text, SHELL)
    : withoutSetting(withSetting(text, SHELL, theirs), REAL_SHELL);
}

function server(links: Links): FileEdit {
  return {
    path: `${process.env.CLAUDE_CONFIG_DIR ? claudeHome() : homeDirectory()}/.claude.json`,
    apply: (text) => withServer(text, "claude", links, { type: "stdio" }),
    remove: (text) => withoutServer(text, "claude"),
  };
}
