import { loadConfig } from "../session/config.ts";
import { changeDirectory } from "../session/move.ts";
import { relocationLines } from "../session/notice.ts";
import { type Opening, openSession } from "../session/session.ts";
import { describeStatus, statusOf } from "../session/status.ts";
import { CdshError } from "../system/errors.ts";
import type { JsonObject } from "../system/json.ts";
import { printable } from "../system/text.ts";

/** The model's `cd` tool, the same in every host. */
export const CD_TOOL = {
  description:
    "Change this session's working directory. Shell commands and the relative paths of file tools follow it. " +
    "With no arguments it shows the status. To work in a git worktree or any other folder, pass only `path`: " +
    "a worktree needs no real switch. Set `workspace` only when the whole conversation should move for good, with " +
    "its sandbox, project instructions and storage. Never set `confirmed` on your own: ask the user first, and set " +
    "it only after they have agreed to that exact directory.",
  parameters: {
    path: { type: "string", description: "Absolute, relative to the working directory, ~, or - for the previous one" },
    workspace: { type: "boolean", description: "Also ask for the directory to become the session's workspace" },
    confirmed: { type: "boolean", description: "The user has agreed to that switch, in this conversation" },
  },
} as const;

/** The tool's reply. Throws with a message for the model. */
export function runCdTool(opening: Opening, { path, workspace, confirmed }: JsonObject): string {
  if (path === undefined || path === null || path === "") {
    if (workspace === true) throw new CdshError("`workspace` needs a `path`.");
    return describeStatus(statusOf(openSession(opening), loadConfig()));
  }
  if (typeof path !== "string" || path.includes("\0"))
    throw new CdshError("`path` must be a directory's name, as a string.");
  const relocate = workspace === true ? { confirmed: confirmed === true } : null;
  const { directory, record } = changeDirectory(opening, { target: path, byAgent: true, relocate });
  return [`Now in ${printable(directory)}`, ...(relocate ? relocationLines(record) : [])].join("\n");
}
