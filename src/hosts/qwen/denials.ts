import { covers, ignoredBy, rulePatternAt } from "../../adapter/denials/patterns.ts";
import { lastValueAt, linesIn, optionValues, settingsIn, stringsAt, toolRules } from "../../adapter/settings.ts";
import type { Denial } from "../../guard/host-denials.ts";
import { qwenHome } from "./home.ts";

/** What a deny rule forbids, by the name of its tool. `Read` and `Edit` stand for every tool of their kind. */
const DENIALS_BY_TOOL: [RegExp, Pick<Denial, "access" | "against" | "tools">][] = [
  [/^(Read|ReadFile(Tool)?|read_file)$/, { access: "read", against: ["file-tool", "command"] }],
  [/^(Edit(Tool)?|edit|replace)$/, { access: "write", against: ["file-tool", "command"] }],
  [
    /^(Write|WriteFile(Tool)?|write_file)$/,
    { access: "write", against: ["file-tool", "command"], tools: ["write_file", "run_shell_command"] },
  ],
  [/^(NotebookEdit(Tool)?|notebook_edit)$/, { access: "write", against: ["file-tool"], tools: ["notebook_edit"] }],
  [
    /^(Grep(Tool)?|SearchFiles|grep_search|search_file_content)$/,
    { access: "read", against: ["file-tool"], tools: ["grep_search"] },
  ],
];

export function denialsIn(project: string, hostArguments: string[]): Denial[] {
  const system = process.platform === "darwin" ? "/Library/Application Support/QwenCode" : "/etc/qwen-code";
  const layers = [
    process.env.QWEN_CODE_SYSTEM_DEFAULTS_PATH || `${system}/system-defaults.json`,
    `${qwenHome()}/settings.json`,
    `${project}/.qwen/settings.json`,
    process.env.QWEN_CODE_SYSTEM_SETTINGS_PATH || `${system}/settings.json`,
  ].map(settingsIn);
  const stored = layers.flatMap((layer) => [
    ...stringsAt(layer, "permissions", "deny"),
    ...stringsAt(layer, "tools", "exclude"),
  ]);
  const rules = toolRules([...stored, ...optionValues(hostArguments, "--exclude-tools")]).flatMap(
    ({ rule, tool, path }) => {
      const pattern = rulePatternAt(project, path);
      const kinds = DENIALS_BY_TOOL.filter(([names]) => names.test(tool));
      return kinds.map(
        ([, kind]): Denial => ({ ...kind, source: `rule ${rule}`, matches: (at) => covers(pattern, at) }),
      );
    },
  );

  const custom = lastValueAt(layers, "context", "fileFiltering", "customIgnoreFiles") ?? [".agentignore", ".aiignore"];
  const ignored = [".qwenignore", ...stringsAt(custom)].flatMap((source): Denial[] => {
    const lines = linesIn(`${project}/${source}`);
    const against: Denial["against"] = ["file-tool", "content-search"];
    return lines.length === 0 ? [] : [{ source, access: "read", against, matches: ignoredBy(project, lines) }];
  });
  return [...rules, ...ignored];
}
