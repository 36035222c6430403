import { resolve } from "node:path";
import type { CallContext } from "../../adapter/contract.ts";
import type { Answer } from "../../adapter/event.ts";
import { tailOf } from "../../adapter/transcripts.ts";
import { readCommand } from "../../script/command.ts";
import { changesDirectory, endsInCd, literalTarget } from "../../script/directory-commands.ts";
import { isAbsolutePath, isObject, type JsonObject } from "../../system/json.ts";
import { printable, toBytes } from "../../system/text.ts";
import { splitMarker } from "./marker.ts";
import { TOOLS } from "./tools.ts";

// Reads the results of Claude Code's tools, and adds what the model needs to understand them.

const RESET = "Shell cwd was reset to ";
const TAIL_BYTES = 64 << 10;

/**
 * Returns a finished command's output and errors as one text. The event holds only the start of a long output, and a
 * move is reported last, so the end of the host's saved copy is added.
 */
export function reportedOutput({ tool_response: response, error }: JsonObject): string {
  const { stdout, stderr, persistedOutputPath: path } = isObject(response) ? response : {};
  const end = isAbsolutePath(path) && tailOf(path, TAIL_BYTES);
  return [stdout, error, stderr, end].filter(Boolean).join("\n");
}

export async function amendResult(context: CallContext, result: unknown, startedIn: string): Promise<Answer> {
  const { event, call, directory, hostDirectory } = context;
  if (directory === null) return {};
  if (TOOLS[call.tool]?.kind === "search")
    return directory === hostDirectory || !isObject(result) ? {} : withAbsoluteResults(result, hostDirectory);
  if (call.tool !== "Bash") return {};
  const { marker, command } = splitMarker(String(call.input.command ?? ""));
  if (isObject(result) && String(result.stderr).includes(RESET))
    return { context: [await explainDirectoryReset(command, startedIn, directory, hostDirectory)] };
  if (marker.isHostElsewhere) return { context: [`cdsh: ran in ${printable(startedIn)}`] };
  if (!isObject(result) || event.subagent === undefined || marker.relay) return {};
  if (!endsInCd(await readCommand(toBytes(command)))) return {};
  return { context: [`cdsh: another hook rewrote this command, so the session stays in ${printable(directory)}`] };
}

/** The host has refused to keep a directory outside those that it allows. */
async function explainDirectoryReset(command: string, start: string, directory: string, host: string): Promise<string> {
  const refused = directory === host ? await finalCdTarget(command, start) : directory;
  const remedy =
    `the user can run \`/add-dir ${refused === null ? "DIRECTORY" : printable(refused)}\`, ` +
    "or add it to permissions.additionalDirectories.";
  const cause = "Claude Code keeps only a directory that it is allowed to work in";
  const quoted = JSON.stringify(directory);
  return directory === host
    ? `${cause}, so shell and file tools are in ${quoted}. To stay there, ${remedy}`
    : `${cause}. Despite its reset, commands and relative paths still use ${quoted}. To end the resets, ${remedy}`;
}

async function finalCdTarget(command: string, start: string): Promise<string | null> {
  const commands = (await readCommand(toBytes(command))).script?.commands ?? [];
  const targets = commands.filter((each) => !each.inSubshell && changesDirectory(each)).map(literalTarget);
  return targets.length > 0 && targets.every((target) => target !== null) ? resolve(start, ...targets) : null;
}

/** The host shortens results against its own directory, from which they would not resolve when fed back. */
function withAbsoluteResults(response: JsonObject, host: string): Answer {
  const { filenames, content } = response;
  if (typeof content === "string" && content !== "") {
    return {
      context: [`Relative paths in this result start from ${JSON.stringify(host)}. Make them absolute to use them.`],
    };
  }
  if (!Array.isArray(filenames) || filenames.length === 0) return {};
  return { result: { ...response, filenames: filenames.map((name) => resolve(host, String(name))) } };
}
