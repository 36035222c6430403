import { resolve } from "node:path";
import { ignoredBy } from "../../adapter/denials/patterns.ts";
import { filesMatching, lastValueAt, linesIn, optionValues, settingsIn, stringsAt } from "../../adapter/settings.ts";
import type { Denial, PathTest } from "../../guard/host-denials.ts";
import { attempt } from "../../system/errors.ts";
import { isDirectory } from "../../system/files.ts";
import { isObject, type JsonObject } from "../../system/json.ts";
import { absolutePath, isWithin, pathBelow } from "../../system/paths.ts";
import { geminiHome, TOOLS } from "./home.ts";
import { exceptionsSetting } from "./nested-worktrees.ts";

const SYSTEM_FOLDER = process.platform === "darwin" ? "/Library/Application Support/GeminiCli" : "/etc/gemini-cli";
/** Gemini CLI's file tools refuse these in any folder, so only cdsh's own output has to leave them out. */
const ENV_FILES = [".env", ".env.*", "!.env.example", "!.env.sample", "!.env.template", "!.env.dist"];

export function denialsIn(project: string, hostArguments: string[]): Denial[] {
  const system = process.env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || `${SYSTEM_FOLDER}/settings.json`;
  const layers = [`${geminiHome()}/settings.json`, `${project}/.gemini/settings.json`, system].map(settingsIn);
  const builtIn: Denial = { source: "own rule", access: "read", against: [], matches: ignoredBy(project, ENV_FILES) };
  return [builtIn, ...ignoreDenials(project, layers), ...policyDenials(project, layers, hostArguments)];
}

function ignoreDenials(project: string, layers: JsonObject[]): Denial[] {
  const filtering = (key: string): unknown => lastValueAt(layers, "context", "fileFiltering", key);
  const custom = layers.flatMap((layer) => stringsAt(layer, "context", "fileFiltering", "customIgnoreFilePaths"));
  const files = [
    ...(filtering("respectGeminiIgnore") === false ? [] : [".geminiignore"]),
    ...custom.filter((file) => file !== exceptionsSetting()).reverse(),
  ];
  const lines = files.flatMap((file) => linesIn(resolve(project, `./${file}`))).map((line) => line.trim());
  if (lines.length === 0) return [];
  const matches = ignoredBy(project, lines);
  const isSandboxed = lastValueAt(layers, "security", "toolSandboxing") === true;
  // Gemini CLI's search applies an unanchored pattern, such as `*.key`, in any folder. It misses only anchored ones.
  const isMissed: PathTest = (path) => matches(path) && !matches(`${project}/elsewhere/${pathBelow(path, project)}`);
  const rule = { source: files.join(" or "), access: "read" } as const;
  return [
    { ...rule, against: isSandboxed ? ["file-tool", "command", "program"] : ["file-tool"], matches },
    { ...rule, against: ["content-search"], matches: isMissed },
  ];
}

/** A policy tests a tool's arguments as JSON, with a NUL around each. The first that matches decides. */
function policyDenials(project: string, layers: JsonObject[], hostArguments: string[]): Denial[] {
  const pathsNamedBy = (setting: string, option: string): string[] =>
    [...layers.flatMap((layer) => stringsAt(layer, setting)), ...optionValues(hostArguments, option)]
      .flatMap((list) => list.split(","))
      .map((path) => absolutePath(path, () => project));
  const tiers = [
    [`${SYSTEM_FOLDER}/policies`, ...pathsNamedBy("adminPolicyPaths", "--admin-policy")],
    [`${geminiHome()}/policies`, ...pathsNamedBy("policyPaths", "--policy")],
    filesMatching(`${geminiHome()}/extensions`, "*/policies/*.toml"),
  ];
  const rules = tiers.flatMap((paths) =>
    paths
      .flatMap((path) => (isDirectory(path) ? filesMatching(path, "*.toml") : [path]))
      .flatMap((file) => [settingsIn(file).rule].flat().filter(isObject))
      .filter(({ modes }) => !Array.isArray(modes) || modes.some((mode) => mode !== "plan"))
      .sort((a, b) => Number(b.priority ?? 0) - Number(a.priority ?? 0)),
  );

  return Object.entries(TOOLS).flatMap(([name, tool]): Denial[] => {
    if (!("path" in tool)) return [];
    const rulesForTool = rules
      .filter((rule) => stringsAt(rule, "toolName").some((each) => each === name || each === "*"))
      .flatMap(({ argsPattern, decision }) => compilePattern(argsPattern).map((pattern) => ({ pattern, decision })));
    if (!rulesForTool.some(({ decision }) => decision === "deny")) return [];
    const isDenied = (given: string): boolean => {
      const argumentsText = `{\0"${tool.path}":${JSON.stringify(given)}\0}`;
      return rulesForTool.find(({ pattern }) => pattern.test(argumentsText))?.decision === "deny";
    };
    const matches: PathTest = (path) =>
      isDenied(path) || (isWithin(path, project) && isDenied(pathBelow(path, project)));
    const access = tool.kind === "write" ? "write" : "read";
    return [{ source: "policy", access, against: ["file-tool"], tools: [name], matches }];
  });
}

/** The patterns are RE2's. Empty for a pattern that does not compile, as Gemini CLI skips that. */
function compilePattern(source: unknown): RegExp[] {
  if (typeof source !== "string") return [];
  const [, flags = "", rest = ""] = /^(?:\(\?([ims]+)\))?(.*)$/s.exec(source) ?? [];
  const pattern = attempt(() => new RegExp(rest, flags), SyntaxError);
  return pattern ? [pattern] : [];
}
