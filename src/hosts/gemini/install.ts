import { basename } from "node:path";
import { HOOK_WARNS, harmlessTools, warningHooks } from "../../adapter/hook-settings.ts";
import type { FileEdit, Finding, Installer, Links } from "../../install/contract.ts";
import {
  commandHook,
  type HookGroup,
  type HookGroups,
  withHooks,
  withoutHooks,
  withoutServer,
  withServer,
} from "../../install/hooks-and-server.ts";
import { settingAt, withListItems, withSetting } from "../../install/json-settings.ts";
import { ownFile } from "../../install/wiring.ts";
import type { Config } from "../../session/config.ts";
import { readSettingsText } from "../../system/user-files.ts";
import { AFTER_MATCHER } from "./command-end.ts";
import { CD_PROMPT, GEMINI, geminiHome, TOOLS } from "./home.ts";
import { EXCEPTIONS, EXCEPTIONS_SIGNATURE, exceptionsFile, exceptionsSetting } from "./nested-worktrees.ts";

const TURN_EVENTS = ["SessionStart", "BeforeAgent", "Notification", "AfterAgent", "SessionEnd"];

const COMMAND_SIGNATURE = "# Written by `cdsh init gemini`.";
const COMMAND = `${COMMAND_SIGNATURE}
description = "Move this conversation to another directory; alone, show where it is"
prompt = "${CD_PROMPT} {{args}}"
`;

export const installer: Installer = {
  name: "gemini",
  title: GEMINI.title,
  program: "gemini",
  home: () => geminiHome(),
  sandbox: { hides: ["/tmp"], setting: "security.toolSandboxing" },
  wiring: (links, config) => [
    settingsFile(links, config),
    commandFile(),
    ownFile(exceptionsFile(), EXCEPTIONS, EXCEPTIONS_SIGNATURE),
  ],
  notes: (_, { worktrees }) => [
    "Gemini CLI has no shell setting, so start it with `cdsh run -- gemini`. An alias saves typing: alias gemini='cdsh run -- gemini'",
    ...(worktrees
      ? [
          "It then includes the repository's worktrees that you have trusted in it, and uses cdsh's cd and resolve tools unasked.",
        ]
      : []),
  ],
  inspect,
};

function settingsFile(links: Links, { worktrees }: Config): FileEdit {
  return {
    path: `${geminiHome()}/settings.json`,
    apply(text) {
      const hooked = withHooks(withExceptions(text, [exceptionsSetting()]), "gemini", hooks(links));
      const wired = withServer(hooked, "gemini", links);
      return worktrees ? withSetting(wired, ["mcpServers", "cdsh", "trust"], true) : wired;
    },
    remove: (text) => withExceptions(withoutHooks(withoutServer(text, "gemini"), "gemini"), []),
  };
}

function withExceptions(text: string | null, entries: string[]): string | null {
  const isOurs = (entry: unknown): boolean => String(entry).endsWith(basename(exceptionsFile()));
  return withListItems(text, ["context", "fileFiltering", "customIgnoreFilePaths"], entries, isOurs);
}

function hooks(links: Links): HookGroups {
  const warning: HookGroup = { hooks: [commandHook(links, "gemini", HOOK_WARNS)] };
  const harmless = harmlessTools(TOOLS);
  return {
    // In sequence, another hook's rewrite builds on ours. The command is left bare: any failure then blocks the tool.
    BeforeTool: [
      {
        matcher: `^(?!(${harmless.join("|")})$|mcp_(?!cdsh_))`,
        sequential: true,
        hooks: [commandHook(links, "gemini")],
      },
    ],
    AfterTool: [{ matcher: AFTER_MATCHER, ...warning }],
    // An automatic compaction is announced before every request, whether or not it happens.
    PreCompress: [{ matcher: "manual", ...warning }],
    ...warningHooks(links, "gemini", TURN_EVENTS),
  };
}

/** A `/cd` of the user's own stays. */
function commandFile(): FileEdit {
  const unlessUserWritten = (text: string | null, result: string | null): string | null =>
    text === null || text.includes(COMMAND_SIGNATURE) ? result : text;
  return {
    path: `${geminiHome()}/commands/cd.toml`,
    apply: (text) => unlessUserWritten(text, COMMAND),
    remove: (text) => unlessUserWritten(text, null),
  };
}

function inspect(): Finding[] {
  const path = `${geminiHome()}/settings.json`;
  const settings = readSettingsText(path, 64 << 20);
  const disabled = settingAt(settings, ["hooksConfig", "disabled"]);
  const isOff =
    settingAt(settings, ["hooksConfig", "enabled"]) === false ||
    (Array.isArray(disabled) && disabled.some((name) => / hook gemini\b/.test(String(name))));
  if (!isOff) return [{ ok: true, message: "Gemini CLI has hooks switched on" }];
  const fix = `Switch them on under \`hooksConfig\` in ${path}.`;
  return [{ ok: false, message: "Gemini CLI has cdsh's hooks switched off", fix }];
}
