import type { CallContext, CommandCall, CommandChanges } from "../../adapter/contract.ts";
import { stateDirectory } from "../../session/locations.ts";
import { linkTarget, realPath } from "../../system/files.ts";
import type { JsonObject } from "../../system/json.ts";
import { isWithin, pathBelow } from "../../system/paths.ts";
import { CALL_VARIABLE, type ShellCall } from "./protocol.ts";

/** The argument of each search tool that holds a glob. */
const GLOB_FIELDS: Record<string, string> = { glob: "pattern", grep: "include" };

export function directCommand({ call, workdir, directory }: CommandCall): CommandChanges {
  const secret = call.input.run_in_background === true ? undefined : crypto.randomUUID();
  const shellCall: ShellCall = { workdir: workdir ?? ".", secret };
  // dsh cannot start a shell in a directory that is gone, and it is the shell that knows the ways out.
  return {
    changes: { workdir: workdir ?? directory ?? "/" },
    variables: { [CALL_VARIABLE]: JSON.stringify(shellCall) },
  };
}

/** Where the sandbox hides the link or the binary, the real bash runs in its place without a word. */
export function shellFault(): string | null {
  const link = `${stateDirectory()}/bin/bash`;
  const paths = [link, realPath(stateDirectory()), linkTarget(link), process.execPath];
  if (!paths.some((path) => path && isWithin(path, "/tmp"))) return null;
  return (
    "cdsh lies under /tmp, which dsh's sandbox hides.\n" +
    "Install cdsh and keep its state elsewhere, and run `cdsh init dsh` again."
  );
}

export function directSearch({ call, directory, hostDirectory }: CallContext, path: string): JsonObject {
  const field = GLOB_FIELDS[call.tool] ?? "";
  const glob = call.input[field];
  if (typeof glob !== "string" || directory === null || !isWithin(path, directory)) return {};
  return { [field]: anchored(glob, directory, hostDirectory) };
}

/** ripgrep runs in the workspace, and anchors a glob that holds a slash there. This anchors it at `directory`. */
function anchored(glob: string, directory: string, workspace: string): string {
  if (!glob.replace(/\/$/, "").includes("/") || /^(\*\*\/|!)/.test(glob)) return glob;
  const escaped = (path: string): string =>
    path.replace(/[^\w/.-]/gu, (character) => (character < "~" ? `\\${character}` : character));
  const root = isWithin(directory, workspace)
    ? `/${escaped(pathBelow(directory, workspace))}`
    : `**${escaped(directory)}`;
  return `${root}/${glob.replace(/^\.?\//, "")}`;
}
