import type { FileEdit, Finding, Host, Links } from "../../install/contract.ts";
import { commandHook, type HookGroups, serverHook, withHooks, withoutHooks } from "../../install/hooks-and-server.ts";
import { readSettings } from "../../install/json-settings.ts";
import { ownFile } from "../../install/wiring.ts";
import { realPath } from "../../system/files.ts";
import { isObject } from "../../system/json.ts";
import { printable } from "../../system/text.ts";
import { readSettingsText } from "../../system/user-files.ts";
import { readConfig, withoutServer, withServer } from "./config-file.ts";
import { codexHome } from "./rollouts.ts";
import { untrustedEvents } from "./trust.ts";
import { ENTER, ENTER_IN_SH, GIVE_UP, REPORT_FLAG, rulesFile } from "./words.ts";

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

/** Codex runs a tool after any other failure of its hook, which would be in the wrong place, and unguarded. */
const BLOCKS = 2;
const WARNS = 1;

const RULES_SIGNATURE = "# Written by `cdsh init codex`.";
const TRUST = "Start Codex, and trust cdsh's hooks when it asks, or under /hooks.";

const WIDENED =
  "Start it with `cdsh run -- codex`. Its sandbox may then write in the repository's worktrees, and in " +
  ".git/objects, refs, logs and worktrees. Started any other way, it keeps new worktrees inside the project.";

export const installer: Host = {
  name: "codex",
  title: "Codex",
  program: "codex",
  home: codexHome,
  wiring: (links) => [
    ownFile(rulesFile(), rules(links), RULES_SIGNATURE),
    { path: `${codexHome()}/config.toml`, apply: (text) => withServer(text, links.cdsh), remove: withoutServer },
    hooksFile(links),
  ],
  notes: (links, { worktrees }) => [
    `${TRUST} Until then it skips them, and \`codex exec\` does so without a word.`,
    `rules/cdsh.rules allows the words that cdsh adds to a command: \`${ENTER.join(" ")} DIR\`, \`${GIVE_UP.join(" ")}\` and \`${printable(links.cdsh)} ${REPORT_FLAG}\`.\n` +
      "That keeps your own allow rules working after a cd. Every other command is judged as before.",
    ...(worktrees ? [WIDENED] : []),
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

function hooks(links: Links): HookGroups {
  return {
    PreToolUse: [
      // Every tool but Bash and those of other servers. Codex's patterns have no look-ahead.
      { matcher: "^([^Bm]|m[^c]|mcp__cdsh__)", hooks: [commandHook(links, "codex", BLOCKS)] },
      { matcher: "^B", hooks: [{ ...serverHook(CALL_FIELDS), onFailure: "block" }] },
    ],
    PostToolUse: [
      {
        matcher: "^(Bash|apply_patch|mcp__cdsh__.*|.*close_agent)$",
        hooks: [serverHook(`${CALL_FIELDS} tool_response`)],
      },
    ],
    ...Object.fromEntries(TURN_EVENTS.map((event) => [event, [{ hooks: [commandHook(links, "codex", WARNS)] }]])),
  };
}

/** A command leaves the sandbox without a prompt only when a rule allows every part of it. */
function rules({ cdsh }: Links): string {
  const lines = [ENTER, ENTER_IN_SH, GIVE_UP, [cdsh, REPORT_FLAG]].map(
    (pattern) => `prefix_rule(pattern = ${JSON.stringify(pattern)}, decision = "allow")\n`,
  );
  return `${RULES_SIGNATURE} These are the words that cdsh adds to a command.\n${lines.join("")}`;
}

function inspect(): Finding[] {
  const home = codexHome();
  const read = (name: string): string | null => readSettingsText(`${home}/${name}`, 64 << 20);
  const config = readConfig(read("config.toml"));
  if (isObject(config.features) && config.features.hooks === false)
    return [{ ok: false, message: "Codex has hooks switched off", fix: "Run `codex features enable hooks`." }];
  // Codex follows links in CODEX_HOME, but not in its default home.
  const named = process.env.CODEX_HOME ? (realPath(home) ?? home) : home;
  const untrusted = untrustedEvents(`${named}/hooks.json`, readSettings(read("hooks.json")), config);
  return untrusted.length === 0
    ? [{ ok: true, message: "Codex trusts cdsh's hooks" }]
    : [{ ok: false, message: `Codex skips hooks that are not trusted: ${untrusted.join(", ")}`, fix: TRUST }];
}
