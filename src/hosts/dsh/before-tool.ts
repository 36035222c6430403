import { relative } from "node:path";
import { COMMON_TOOLS, rebasePath, rebaseToolCall, type ToolTable } from "../../guard/tool-call.ts";
import type { Config } from "../../session/config.ts";
import { faultOf, sessionDirectory, sessionPosition } from "../../session/directory.ts";
import { readGuard } from "../../session/guard-record.ts";
import { stateDirectory } from "../../session/locations.ts";
import type { Session } from "../../session/session.ts";
import { CdshError } from "../../system/errors.ts";
import { isDirectory, linkTarget, realPath } from "../../system/files.ts";
import type { JsonObject } from "../../system/json.ts";
import { isWithin } from "../../system/paths.ts";
import { printable } from "../../system/text.ts";
import { CALL_VARIABLE, type DshReply, PERSISTENT_SHELL, type ShellCall } from "./protocol.ts";

/** The argument of each search tool that holds a glob. */
const GLOB_FIELDS: Record<string, string> = { glob: "pattern", grep: "include" };

export function beforeTool(session: Session, config: Config, tool: string, input: JsonObject): DshReply {
  if (tool === "bash") return beforeCommand(session, config, input);
  if ([PERSISTENT_SHELL, "pwsh", "run_code"].includes(tool)) checkOtherRunner(session, config, tool);
  const rebased = rebaseToolCall(session, config, toolsFor(input), tool, input);
  const changes = Object.fromEntries(Object.entries(rebased).filter(([name, value]) => value !== input[name]));
  const globField = Object.hasOwn(GLOB_FIELDS, tool) ? GLOB_FIELDS[tool] : undefined;
  const { directory } = sessionPosition(session.record, config);
  if (globField === undefined || directory === session.record.workspace) return { changes };
  const glob = input[globField];
  if (typeof glob === "string" && isWithin(String(rebased.path), directory)) {
    changes[globField] = anchored(glob, directory, session.record.workspace);
  }
  return { changes, wantsValue: true };
}

/** With no record to trust, the shell decides what may run. */
export function damagedCommand(input: JsonObject): DshReply {
  return commandReply(input, String(input.workdir).startsWith("/") ? String(input.workdir) : ".", "/");
}

function beforeCommand(session: Session, config: Config, input: JsonObject): DshReply {
  const { record } = session;
  const isBroken = faultOf(record, config) !== null;
  if ((readGuard(session.id) || isBroken) && mayBeHidden()) {
    throw new CdshError(
      "not run: cdsh must check this command, but lies under /tmp, which dsh's sandbox hides.\n" +
        "Install cdsh and keep its state elsewhere, and run `cdsh init dsh` again.",
    );
  }
  if (typeof input.workdir === "string" && input.workdir !== "") {
    const workdir = rebasePath(session, config, input.workdir, null);
    if (!isDirectory(workdir)) throw new CdshError(`the workdir ${printable(workdir)} is not a directory.`);
    return commandReply(input, workdir, workdir);
  }
  // dsh cannot start a shell in a directory that is gone, and it is the shell that knows the ways out.
  return commandReply(input, ".", isBroken ? "/" : sessionDirectory(record, config));
}

function commandReply(input: JsonObject, workdir: string, startIn: string): DshReply {
  const call: ShellCall = { workdir, secret: input.run_in_background === true ? undefined : crypto.randomUUID() };
  return {
    changes: { workdir: startIn },
    variables: { [CALL_VARIABLE]: JSON.stringify(call) },
    wantsValue: call.secret !== undefined,
  };
}

/** Where the sandbox hides the link or the binary, the real bash runs in its place without a word. */
function mayBeHidden(): boolean {
  const link = `${stateDirectory()}/bin/bash`;
  return [link, realPath(stateDirectory()), linkTarget(link), process.execPath].some(
    (path) => path && isWithin(path, "/tmp"),
  );
}

/** These run the model's code without starting cdsh. */
function checkOtherRunner(session: Session, config: Config, tool: string): void {
  if (readGuard(session.id)) throw new CdshError(`not run: cdsh cannot enforce this session's guard on dsh's ${tool}.`);
  if (tool === PERSISTENT_SHELL && sessionDirectory(session.record, config) !== session.record.workspace) {
    throw new CdshError(
      "not run: this preset's shell keeps a directory of its own, and cannot follow the session's.\n" +
        `Return to ${printable(session.record.workspace)} with the cd tool, and use the shell's own cd.`,
    );
  }
}

function toolsFor({ command }: JsonObject): ToolTable {
  return { ...COMMON_TOOLS, str_replace_editor: { field: "path", access: command === "view" ? "read" : "write" } };
}

/** ripgrep runs in the workspace, and anchors a glob that holds a slash there. This anchors it at `directory`. */
function anchored(glob: string, directory: string, workspace: string): string {
  if (!glob.replace(/\/$/, "").includes("/") || /^(\*\*\/|!)/.test(glob)) return glob;
  const escaped = (path: string): string =>
    path.replace(/[^\w/.-]/gu, (character) => (character < "~" ? `\\${character}` : character));
  const root = isWithin(directory, workspace)
    ? `/${escaped(relative(workspace, directory))}`
    : `**${escaped(directory)}`;
  return `${root}/${glob.replace(/^\.?\//, "")}`;
}
