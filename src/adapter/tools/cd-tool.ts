import { moveSession } from "../../call/move.ts";
import { textIn } from "../../call/tool-call.ts";
import { loadConfig } from "../../session/config.ts";
import { openSession } from "../../session/session.ts";
import type { Opening } from "../../session/types.ts";
import { CdshError } from "../../system/errors.ts";
import type { JsonObject } from "../../system/json.ts";
import { printable } from "../../system/text.ts";
import { describeStatus, statusOf } from "../notice/status.ts";
import { relocationLines } from "../notice/text.ts";

/** The model's `cd` tool, the same in every host. */
export const CD_TOOL = {
  description:
    "Change the working directory of commands and file tools. Give `path` or `worktree`, or neither for the status.",
  parameters: {
    path: { type: "string", description: "A directory, or - for the previous one" },
    worktree: { type: "string", description: "A branch. Goes to its git worktree, making both if need be" },
    from: { type: "string", description: "Where a new `worktree` branch starts, if not where the session began" },
    carry: { type: "boolean", description: "Move your own uncommitted changes to the `worktree`" },
    workspace: {
      type: "boolean",
      description: "Move the conversation to `path` for good, with its sandbox and instructions",
    },
    confirmed: { type: "boolean", description: "Only after the user has agreed to that exact move. Ask first" },
  },
} as const;

/** The tool's reply. Throws with a message for the model. */
export async function runCdTool(opening: Opening, input: JsonObject): Promise<string> {
  const { path, workspace, confirmed } = input;
  const branch = textIn(input, "worktree");
  if (branch !== "") {
    if (path || workspace === true) throw new CdshError("`worktree` goes with neither `path` nor `workspace`.");
    const { enterWorktree } = await import("../../call/enter-worktree.ts");
    const request = { branch, from: textIn(input, "from") || undefined, carry: input.carry === true };
    const { directory, remarks } = await enterWorktree(opening, request, { byAgent: true, mayRunPrograms: false });
    return [`Now in ${printable(directory)}`, ...remarks].join("\n");
  }
  if (path === undefined || path === null || path === "") {
    if (workspace === true) throw new CdshError("`workspace` needs a `path`.");
    return describeStatus(statusOf(openSession(opening), loadConfig()));
  }
  if (typeof path !== "string" || path.includes("\0"))
    throw new CdshError("`path` must be a directory's name, as a string.");
  const relocate = workspace === true ? { confirmed: confirmed === true } : null;
  const result = await moveSession(opening, { target: path, byAgent: true, relocate });
  const remarks = [...(relocate ? relocationLines(result.record) : []), ...result.remarks];
  return [`Now in ${printable(result.directory)}`, ...remarks].join("\n");
}
