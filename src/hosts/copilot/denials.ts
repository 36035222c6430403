import { alsoForFileTools, covers, type Pattern, patternAt, sandboxDenials } from "../../adapter/denials/patterns.ts";
import { lastValueAt, optionValues, settingsIn, stringsAt, toolRules } from "../../adapter/settings.ts";
import type { Denial } from "../../guard/host-denials.ts";
import { copilotHome } from "./home.ts";

export function denialsIn(project: string, hostArguments: string[]): Denial[] {
  const rules = toolRules(optionValues(hostArguments, "--deny-tool")).flatMap(({ rule, tool, path }): Denial[] => {
    if (tool !== "read" && tool !== "write") return [];
    // A relative path matches the end of any other.
    const pattern = patternAt("/", path.startsWith("/") ? path : `**/${path}`);
    return [{ source: `rule ${rule}`, access: tool, against: ["file-tool"], matches: (at) => covers(pattern, at) }];
  });

  const layers = ["config", "settings"].map((name) => settingsIn(`${copilotHome()}/${name}.json`));
  if (lastValueAt(layers, "sandbox", "enabled") !== true && !hostArguments.includes("--sandbox")) return rules;
  const list = (name: string): Pattern[] =>
    layers
      .flatMap((layer) => stringsAt(layer, "sandbox", "userPolicy", "filesystem", name))
      .map((path) => patternAt(project, path));
  const sandbox = (["read", "write"] as const).flatMap((access) =>
    sandboxDenials({ source: "sandbox", access, project }, list("deniedPaths")),
  );
  return [...rules, ...sandbox.map(alsoForFileTools)];
}
