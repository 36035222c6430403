import { describeStatus, statusOf } from "../../adapter/notice/status.ts";
import { relocationLines } from "../../adapter/notice/text.ts";
import { moveSession } from "../../call/move.ts";
import { loadConfig } from "../../session/config.ts";
import { isInsideCommand, isInsideOwnCommand, requireIdentity } from "../../session/identity.ts";
import { describeMove } from "../../session/move/move.ts";
import { CdshError, EXIT } from "../../system/errors.ts";
import { print, tell } from "../../system/stdio.ts";
import { type CliCommand, defineCommand, peekedSession } from "../command.ts";
import { refuseForeignSession } from "../permissions.ts";

export const cd: CliCommand = defineCommand({
  command: "cd [dir]",
  describe: "Move the session; with no directory, show its status",
  builder: (parser) =>
    parser
      .positional("dir", { type: "string", describe: "Absolute, relative, ~, or - for the previous one" })
      .option("from-workspace", { type: "boolean", describe: "Resolve a relative directory against the workspace" })
      .option("workspace", { type: "boolean", describe: "Also ask for it to become the workspace" })
      .option("confirmed", { type: "boolean", implies: "workspace", describe: "The user has agreed to that" })
      .example("cdsh cd ../shop-fix", "Work in a worktree")
      .example("cdsh cd -", "Go back"),
  handler: async (options) => {
    const target = options.dir;
    if (target === undefined) {
      if (options.workspace) throw new CdshError("--workspace needs a directory.", EXIT.usage);
      return print(describeStatus(statusOf(peekedSession(options), loadConfig())));
    }
    const identity = requireIdentity(options.session);
    refuseForeignSession("move", identity.id);
    const result = await moveSession(identity, {
      target,
      byAgent: isInsideCommand(),
      isFromOutside: !isInsideOwnCommand(identity.id),
      fromWorkspace: options.fromWorkspace,
      relocate: options.workspace ? { confirmed: options.confirmed === true } : null,
    });
    [describeMove(result), ...result.remarks].forEach(tell);
    if (options.workspace) relocationLines(result.record).forEach(tell);
  },
});
