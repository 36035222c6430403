import type { Launch } from "../../adapter/contract.ts";
import { HOOK_BLOCKS, warningHooks } from "../../adapter/hook-settings.ts";
import { EXIT_ON_FAILURE } from "../../adapter/rewrite/wording.ts";
import { objectAt, valueAt } from "../../adapter/settings.ts";
import type { FileEdit, Finding, Installer, Links } from "../../install/contract.ts";
import {
  callsCdsh,
  commandHook,
  type HookGroup,
  type HookGroups,
  serverHook,
  withHooks,
  withoutHooks,
} from "../../install/hooks-and-server.ts";
import { parseJsonSettings } from "../../install/json-settings.ts";
import { ownFile } from "../../install/wiring.ts";
import { ENTRIES } from "../../system/entries.ts";
import { isObject, type JsonObject } from "../../system/json.ts";
import { realPathOrGiven } from "../../system/native-files.ts";
import { printable } from "../../system/text.ts";
import { readSettingsText } from "../../system/user-files.ts";
import { CD, CD_IN_SH } from "./cd-words.ts";
import { storedConfig, withoutServer, withServer } from "./config-file.ts";
import { CODEX, codexHome } from "./home.ts";
import { grantRoots } from "./roots.ts";

const TURN_EVENTS = [
  "SessionStart",
  "UserPromptSubmit",
  "PermissionRequest",
  "SubagentStart",
  "Stop",
  "Interrupt",
  "SessionEnd",
];
/** A field that an event lacks would fail the hook, so only those that every call has are asked for. */
const CALL_FIELDS = "hook_event_name session_id cwd transcript_path tool_name tool_use_id tool_input";

const RULES_SIGNATURE = "# Written by `cdsh init codex`.";
const TRUST_ADVICE = "Start Codex, and trust cdsh's hooks when it asks, or under /hooks.";

const WORKTREES_NOTE =
  "Start it with `cdsh run -- codex`. Its sandbox may then write in the repository's worktrees, and in " +
  "the folders of .git that a commit needs. Started any other way, it keeps new worktrees inside the project.";

export const installer: Installer = {
  name: "codex",
  title: CODEX.title,
  program: "codex",
  home: codexHome,
  wiring: (links) => [
    ownFile(`${codexHome()}/rules/cdsh.rules`, rules(links), RULES_SIGNATURE),
    { path: `${codexHome()}/config.toml`, apply: (text) => withServer(text, links.cdsh), remove: withoutServer },
    hooksFile(links),
  ],
  notes: (links, { worktrees }) => [
    `${TRUST_ADVICE} Until then it skips them, and \`codex exec\` does so without a word.`,
    `rules/cdsh.rules allows the words that cdsh adds to a command: \`${CD.join(" ")} DIR\`, \`${EXIT_ON_FAILURE.join(" ")}\` and \`${printable(links.cdsh)} ${ENTRIES.reportMove}\`.\n` +
      "That keeps your own allow rules working after a cd. Every other command is judged as before.",
    ...(worktrees ? [WORKTREES_NOTE] : []),
  ],
  inspect,
};

function hooksFile(links: Links): FileEdit {
  return {
    path: `${codexHome()}/hooks.json`,
    apply: (text) => withHooks(text, "codex", hooks(links)),
    remove: (text) => withoutHooks(text, "codex"),
  };
}

/** Codex skips a hook that has changed until the user trusts it again, so change these only for a strong reason. */
function hooks(links: Links): HookGroups {
  return {
    // The hooks before a tool block when they fail. Otherwise the tool would run in the wrong place, and unguarded.
    PreToolUse: [
      // Every tool but Bash and those of other servers. Codex's patterns have no look-ahead.
      { matcher: "^([^Bm]|m[^c]|mcp__cdsh__)", hooks: [commandHook(links, "codex", HOOK_BLOCKS)] },
      { matcher: "^B", hooks: [{ ...serverHook(CALL_FIELDS), onFailure: "block" }] },
    ],
    PostToolUse: [
      {
        matcher: "^(Bash|apply_patch|mcp__cdsh__.*|.*close_agent)$",
        hooks: [serverHook(`${CALL_FIELDS} tool_response`)],
      },
    ],
    ...warningHooks(links, "codex", TURN_EVENTS),
  };
}

/** A command leaves the sandbox without a prompt only when a rule allows every part of it. */
function rules({ cdsh }: Links): string {
  const lines = [CD, CD_IN_SH, EXIT_ON_FAILURE, [cdsh, ENTRIES.reportMove]].map(
    (pattern) => `prefix_rule(pattern = ${JSON.stringify(pattern)}, decision = "allow")\n`,
  );
  return `${RULES_SIGNATURE} These are the words that cdsh adds to a command.\n${lines.join("")}`;
}

function inspect(): Finding[] {
  const home = codexHome();
  const config = storedConfig();
  if (valueAt(config, "features", "hooks") === false)
    return [{ ok: false, message: "Codex has hooks switched off", fix: "Run `codex features enable hooks`." }];
  // Codex follows links in CODEX_HOME, but not in its default home.
  const named = process.env.CODEX_HOME ? realPathOrGiven(home) : home;
  const stored = parseJsonSettings(readSettingsText(`${home}/hooks.json`, 64 << 20));
  const untrusted = untrustedEvents(`${named}/hooks.json`, stored, config);
  return untrusted.length === 0
    ? [{ ok: true, message: "Codex trusts cdsh's hooks" }]
    : [{ ok: false, message: `Codex skips hooks that are not trusted: ${untrusted.join(", ")}`, fix: TRUST_ADVICE }];
}

/** Arguments that reach the shared server on purpose, and Codex refuses `--no-daemon` beside them. */
const NEEDS_SERVER = /^(queue|remote-control|--remote(=.*)?|--no-daemon)$/;

/** Codex's shared background server keeps the variables that it was first started with, so it would miss ours. */
export function launchOptions({ words, isNamed, worktrees }: Launch): string[] {
  const needsOwnServer = (isNamed || worktrees !== null) && !words.some((word) => NEEDS_SERVER.test(word));
  // A setting rather than `--add-dir`, which a read-only Codex refuses. The setting replaces the user's list, so it
  // repeats that.
  const roots = worktrees && JSON.stringify(grantRoots(worktrees, storedConfig().sandbox_workspace_write));
  return [
    ...(needsOwnServer ? ["--no-daemon"] : []),
    ...(roots ? ["-c", `sandbox_workspace_write.writable_roots=${roots}`] : []),
  ];
}

const DEFAULT_TIMEOUTS: Record<string, number> = { session_end: 1, interrupt: 1 };

/** cdsh's events that Codex will skip, because the user has not trusted them as they stand, or has switched them off. */
export function untrustedEvents(hooksPath: string, hooksFile: JsonObject, config: JsonObject): string[] {
  const states = objectAt(config, "hooks", "state");
  return Object.entries(objectAt(hooksFile, "hooks")).flatMap(([event, groups]) => {
    const label = event.replace(/\B[A-Z]/g, "_$&").toLowerCase();
    const isSkipped = (group: unknown, index: number): boolean => {
      if (!callsCdsh("codex")(group)) return false;
      const state = states[`${hooksPath}:${label}:${index}:0`];
      return !isObject(state) || state.enabled === false || state.trusted_hash !== trustHash(label, group as HookGroup);
    };
    return Array.isArray(groups) && groups.some(isSkipped) ? [event] : [];
  });
}

/** Codex hashes a hook with its defaults filled in and its keys in order. */
function trustHash(label: string, { matcher, hooks: [given] }: HookGroup): string {
  const hook = { ...(given.type === "command" && { async: false }), timeout: DEFAULT_TIMEOUTS[label] ?? 600, ...given };
  const inOrder = (_key: string, value: unknown): unknown =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  return `sha256:${Bun.SHA256.hash(JSON.stringify({ event_name: label, hooks: [hook], matcher }, inOrder), "hex")}`;
}
