import { basename, dirname } from "node:path";
import { harmlessTools, warningHooks } from "../../adapter/hook-settings.ts";
import { findCheckout } from "../../checkout/checkout.ts";
import type { FileEdit, Finding, Installer, Links } from "../../install/contract.ts";
import {
  commandHook,
  type HookGroups,
  serverHook,
  withHooks,
  withoutHooks,
  withoutServer,
  withServer,
} from "../../install/hooks-and-server.ts";
import { settingAt, withListItems, withoutSetting, withSetting } from "../../install/json-settings.ts";
import type { Config } from "../../session/config.ts";
import { callerDirectory } from "../../session/directory.ts";
import { linksDirectory } from "../../session/shell-links.ts";
import { FILES, sessionsDirectory } from "../../session/store/locations.ts";
import { errorMessage } from "../../system/errors.ts";
import { linkTarget, readText } from "../../system/files.ts";
import { isObject, type JsonObject } from "../../system/json.ts";
import { printable, shellQuote } from "../../system/text.ts";
import { describeLostGrants, grantEdits } from "./grants.ts";
import { CLAUDE, claudeHome, settingsFiles, stateFile } from "./home.ts";
import { TOOLS } from "./tools.ts";

const TURN_EVENTS = [
  "SessionStart",
  "UserPromptSubmit",
  "PermissionRequest",
  "SubagentStart",
  "SubagentStop",
  "Stop",
  "SessionEnd",
];
const CALL_FIELDS = "hook_event_name session_id agent_id cwd transcript_path tool_name tool_use_id tool_input";

const SHELL_SETTING = ["env", "CLAUDE_CODE_SHELL"];
const REAL_SHELL_SETTING = ["env", "CDSH_SHELL"];

const ALLOW_SETTING = ["permissions", "allow"];
/** Allows cdsh's tools. It differs from the rule that Claude Code writes for the user, so theirs is left alone. */
const OWN_TOOLS_RULE = "mcp__cdsh__*";

const NOTES_WITHOUT_WORKTREES = [
  "Restart Claude Code. No permission was changed, so it asks before using the cd tool, mcp__cdsh__cd.",
  "To work outside a project, as in a worktree beside it, set `worktrees = true`, or allow that directory with /add-dir.",
];
const NOTES_WITH_WORKTREES = [
  "Restart Claude Code. It may now use cdsh's cd and resolve tools unasked.",
  "A repository's worktrees are added to permissions.additionalDirectories, in its .claude/settings.local.json.",
  "To see the real directory, have its status line call `cdsh status --line --stdin`.",
];

export const installer: Installer = {
  name: "claude",
  title: CLAUDE.title,
  program: "claude",
  home: claudeHome,
  wiring: (links, config) => [settings(links, config), server(links), ...grantEdits(config)],
  notes: (_, { worktrees }) => [
    ...(worktrees ? NOTES_WITH_WORKTREES : NOTES_WITHOUT_WORKTREES),
    ...inspectSettings().flatMap(({ ok, message, fix }) => (ok ? [] : [`warning: ${message}\n${fix}`])),
  ],
  leftovers: describeLostGrants,
  inspect: inspectSettings,
};

function settings(links: Links, { worktrees }: Config): FileEdit {
  return {
    path: `${claudeHome()}/settings.json`,
    apply: (text) =>
      withOwnTools(withHooks(withShell(text, links), "claude", hooks(links)), worktrees ? [OWN_TOOLS_RULE] : []),
    remove: (text) => withoutShell(withoutHooks(withoutStatusLine(withOwnTools(text, []), links), "claude")),
  };
}

function withOwnTools(text: string | null, rules: string[]): string | null {
  return withListItems(text, ALLOW_SETTING, rules, (rule) => rule === OWN_TOOLS_RULE);
}

/** Removes a status line that calls cdsh's link, and would fail. cdsh adds none, as it hides Claude Code's hints. */
function withoutStatusLine(text: string | null, { cdsh }: Links): string | null {
  const line = { type: "command", command: `${shellQuote(cdsh)} status --line --stdin` };
  return Bun.deepEquals(settingAt(text, ["statusLine"]), line) ? withoutSetting(text, ["statusLine"]) : text;
}

/**
 * Claude Code runs a call even if its hook cannot reach the MCP server. So before a call, only Bash, which cdsh's shell
 * checks too, uses the server. Other tools use a command hook.
 */
function hooks(links: Links): HookGroups {
  // Exit code 2 would also block a prompt or the end of a turn, so only the hook before a tool may use it. When cdsh
  // is missing or crashes, that hook blocks only if some session has a guard.
  const guards = `${shellQuote(sessionsDirectory())}/*/${FILES.guard}`;
  const blockIfGuarded = `{ ls ${guards} >/dev/null 2>&1 && exit 2; exit 1; }`;
  const harmless = harmlessTools(TOOLS);
  const commandHookTools = `^(?!(Bash|${harmless.join("|")})$|mcp__(?!cdsh__))`;
  const known = Object.keys(TOOLS)
    .filter((name) => !harmless.includes(name))
    .join("|");
  return {
    PreToolUse: [
      { matcher: commandHookTools, hooks: [commandHook(links, "claude", blockIfGuarded)] },
      { matcher: "Bash", hooks: [serverHook(CALL_FIELDS)] },
    ],
    PostToolUse: [{ matcher: known, hooks: [serverHook(`${CALL_FIELDS} tool_response`)] }],
    PostToolUseFailure: [{ matcher: "Bash", hooks: [serverHook(`${CALL_FIELDS} error`)] }],
    ...warningHooks(links, "claude", TURN_EVENTS),
  };
}

/** The link's name tells the host which syntax to use. A shell that the user had chosen stays the real one. */
function withShell(text: string | null, links: Links): string {
  const current = settingAt(text, SHELL_SETTING);
  const chosen = typeof current === "string" && current !== "" ? current : null;
  const isZsh = basename(chosen ?? process.env.SHELL ?? "").includes("zsh");
  const linked = withSetting(text, SHELL_SETTING, isZsh ? `${dirname(links.bash)}/zsh` : links.bash);
  const isTheirs = chosen !== null && !isOurShellLink(chosen) && settingAt(text, REAL_SHELL_SETTING) === undefined;
  return isTheirs ? withSetting(linked, REAL_SHELL_SETTING, chosen) : linked;
}

function withoutShell(text: string | null): string | null {
  if (!isOurShellLink(settingAt(text, SHELL_SETTING))) return text;
  const theirs = settingAt(text, REAL_SHELL_SETTING);
  return theirs === undefined
    ? withoutSetting(text, SHELL_SETTING)
    : withoutSetting(withSetting(text, SHELL_SETTING, theirs), REAL_SHELL_SETTING);
}

function server(links: Links): FileEdit {
  return {
    path: stateFile(),
    apply: (text) => withServer(text, "claude", links, { type: "stdio" }),
    remove: (text) => withoutServer(text, "claude"),
  };
}

/** Also true for a link from a state directory that is no longer in use. */
function isOurShellLink(path: unknown): boolean {
  if (typeof path !== "string") return false;
  const hasOurPath = dirname(path) === linksDirectory() || /\/cdsh\/bin\/(ba|z)sh$/.test(path);
  return hasOurPath || basename(linkTarget(path) ?? "").startsWith("cdsh");
}

/** Finds what would silently switch the wiring off, in the user's, the project's and the organisation's settings. */
export function inspectSettings(): Finding[] {
  const directory = callerDirectory();
  const files = [...new Set([directory, findCheckout(directory)?.root ?? directory].flatMap(settingsFiles))];
  const faults = [...files.flatMap(faultsInFile), ...variableFaults(process.env, "the environment")];
  return faults.length > 0 ? faults : [{ ok: true, message: "no setting switches off the hooks or the shell" }];
}

function faultsInFile(path: string): Finding[] {
  const source = printable(path);
  let settings: JsonObject;
  try {
    settings = { ...JSON.parse(readText(path, 16 << 20)?.trim() || "{}") };
  } catch (error) {
    const message = `Claude Code cannot read ${source}: ${errorMessage(error)}`;
    return [{ ok: false, message, fix: "Make it plain JSON, with no comments or trailing commas." }];
  }
  const env = isObject(settings.env) ? settings.env : {};
  const faults = ["disableAllHooks", "allowManagedHooksOnly"]
    .filter((name) => settings[name] === true)
    .map((name) => fault(name, source, "stops cdsh's hooks, so file tools and subagents do not follow"));
  if (env.CLAUDE_CODE_SHELL && !isOurShellLink(env.CLAUDE_CODE_SHELL)) {
    faults.push({
      ...fault("CLAUDE_CODE_SHELL", source, "names another shell, so `cd -` and the guard do not work"),
      fix: "Rename it to CDSH_SHELL, which keeps that shell behind cdsh.",
    });
  }
  return [...faults, ...variableFaults(env, source)];
}

function variableFaults(env: JsonObject, source: string): Finding[] {
  return Object.entries({
    CLAUDE_CODE_SHELL_PREFIX: "hides each command from cdsh",
    CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: "undoes every cd",
  })
    .filter(([name]) => !/^(0|false|)$/.test(String(env[name] ?? "")))
    .map(([name, effect]) => fault(name, source, effect));
}

function fault(name: string, source: string, effect: string): Finding {
  return { ok: false, message: `${name} in ${source} ${effect}`, fix: `Remove ${name} from ${source}.` };
}
