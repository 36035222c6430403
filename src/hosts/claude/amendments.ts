import { resolve } from "node:path";
import { changesDirectory, literalTarget } from "../../script/directory-commands.ts";
import { parseCommands } from "../../script/parser.ts";
import type { JsonObject } from "../../system/json.ts";
import { printable } from "../../system/text.ts";
import type { Amendment } from "./after-tool.ts";

/** The host has refused to keep a directory outside those that it allows. */
export function afterReset(command: string, start: string, directory: string, host: string): Amendment {
  const refused = directory === host ? lastTarget(command, start) : directory;
  const remedy =
    `the user can run \`/add-dir ${refused === null ? "DIRECTORY" : printable(refused)}\`, ` +
    "or add it to permissions.additionalDirectories.";
  const cause = "Claude Code keeps only a directory that it is allowed to work in";
  const place = JSON.stringify(directory);
  if (directory === host)
    return { note: `${cause}, so shell and file tools are in ${place}. To stay there, ${remedy}` };
  return {
    note: `${cause}. Despite its reset, commands and relative paths still use ${place}. To end the resets, ${remedy}`,
  };
}

function lastTarget(command: string, start: string): string | null {
  const commands = parseCommands(Buffer.from(command).toString("latin1")) ?? [];
  const targets = commands.filter((each) => !each.inSubshell && changesDirectory(each)).map(literalTarget);
  return targets.length > 0 && targets.every((target) => target !== null) ? resolve(start, ...targets) : null;
}

/** The host shortens results against its own directory, from which they would not resolve when fed back. */
export function afterSearch(response: JsonObject, host: string): Amendment {
  const { filenames, content } = response;
  if (typeof content === "string" && content !== "") {
    return {
      note: `Relative paths in this result start from ${JSON.stringify(host)}. Make them absolute to use them.`,
    };
  }
  if (!Array.isArray(filenames) || filenames.length === 0) return {};
  return { output: { ...response, filenames: filenames.map((name) => resolve(host, String(name))) } };
}
