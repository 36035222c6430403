import { enterWorktree } from "../../call/enter-worktree.ts";
import { isInsideCommand, isInsideOwnCommand, requireIdentity } from "../../session/identity.ts";
import { describeMove } from "../../session/move.ts";
import { tell } from "../../system/stdio.ts";
import { type Command, defineCommand, defineGroup, printPath } from "../command.ts";

const add: Command = defineCommand({
  command: ["add <name>", "$0 <name>"],
  describe: "Go to a branch's worktree, making both if need be",
  builder: (parser) =>
    parser
      .positional("name", { type: "string", demandOption: true, describe: "The branch" })
      .option("from", { type: "string", requiresArg: true, describe: "Where a new branch starts [default: HEAD]" })
      .example("cdsh worktree fix-login --from origin/main", ""),
  handler: async ({ session, name, from }) => {
    const identity = requireIdentity(session);
    const asker = { byAgent: isInsideCommand(), isFromOutside: !isInsideOwnCommand(identity.id) };
    const result = await enterWorktree(identity, { branch: name, from }, asker);
    [describeMove(result), ...result.remarks].forEach(tell);
    printPath(result.directory);
  },
});

export const worktree: Command = defineGroup("worktree", "Go to a branch's worktree, making both if need be", [add]);
