import { resolve } from "node:path";
import { covers, ignoredBy, patternAt, rulePatternAt, sandboxDenials } from "../../adapter/denials/patterns.ts";
import { lastValueAt, optionValues, settingsIn, stringsAt, toolRules } from "../../adapter/settings.ts";
import type { Denial, PathTest } from "../../guard/host-denials.ts";
import { type JsonObject, parseObject } from "../../system/json.ts";
import { claudeHome, settingsFilesInRepository } from "./home.ts";

interface Layer {
  settings: JsonObject;
  /** Where the file's own relative paths start. */
  base: string;
}

export function denialsIn(project: string, hostArguments: string[]): Denial[] {
  const files = settingsFilesInRepository(project);
  const given = [
    ...optionValues(hostArguments, "--settings").map((each) => parseObject(each) ?? settingsIn(resolve(project, each))),
    { permissions: { deny: optionValues(hostArguments, "--disallowedTools", "--disallowed-tools") } },
  ];
  // The first file is the user's own, in Claude Code's home. The last is the managed one, which also overrides arguments.
  const layers: Layer[] = files
    .map((file, index): Layer => ({ settings: settingsIn(file), base: index === 0 ? claudeHome() : project }))
    .toSpliced(-1, 0, ...given.map((settings) => ({ settings, base: project })));
  const all = layers.map(({ settings }) => settings);
  const isSandboxed = lastValueAt(all, "sandbox", "enabled") === true;
  const rules = layers.flatMap((layer) => ruleDenials(layer, project));
  if (!isSandboxed) return rules;

  const list = (name: string) =>
    layers.flatMap(({ settings, base }) =>
      stringsAt(settings, "sandbox", "filesystem", name).map((path) => patternAt(base, path)),
    );
  return [
    // The sandbox enforces the permission rules too, against every program.
    ...rules.map((rule): Denial => ({ ...rule, against: [...rule.against, "program"] })),
    ...sandboxDenials({ source: "sandbox", access: "read", project }, list("denyRead"), list("allowRead")),
    ...sandboxDenials({ source: "sandbox", access: "write", project }, list("denyWrite")),
  ];
}

/** A rule that starts with a name or `./` is a line of a `.gitignore`, and may have exceptions after it. */
function ruleDenials({ settings, base }: Layer, project: string): Denial[] {
  const rules = toolRules(stringsAt(settings, "permissions", "deny"));
  return rules.flatMap(({ rule, tool, path }, index): Denial[] => {
    if (!["Read", "Edit"].includes(tool) || path.startsWith("!")) return [];
    const exceptions = rules.slice(index).filter((later) => later.tool === tool && later.path.startsWith("!"));
    const lines = [path, ...exceptions.map((later) => later.path)].map((line) => line.replace(/^(!?)\.\//, "$1"));
    const pattern = /^~?\//.test(path) ? rulePatternAt(base, path) : null;
    const matches: PathTest = pattern ? (at) => covers(pattern, at) : ignoredBy(project, lines);
    const access = tool === "Read" ? "read" : "write";
    return [{ source: `rule ${rule}`, access, against: ["file-tool", "command"], matches }];
  });
}
