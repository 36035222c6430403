import { enterWorktree, openWorktreeHere } from "../../call/enter-worktree.ts";
import { findIdentity, isInsideCommand, isInsideOwnCommand } from "../../session/identity.ts";
import { describeMove } from "../../session/move.ts";
import { tell } from "../../system/stdio.ts";
import { type Command, defineCommand, defineGroup, printPath } from "../command.ts";
import { FINISHING } from "./worktree-finish.ts";

const add: Command = defineCommand({
  command: ["add <name>", "$0 <name>"],
  describe: "Go to a branch's worktree, making both if need be",
  builder: (parser) =>
    parser
      .positional("name", { type: "string", demandOption: true, describe: "The branch" })
      .option("from", {
        type: "string",
        requiresArg: true,
        describe: "Where a new branch starts [default: where the session began]",
      })
      .option("carry", { type: "boolean", describe: "Take this session's uncommitted changes along" })
      .example("cdsh worktree fix-login --from origin/main", ""),
  handler: async ({ session, name, from, carry }) => {
    const request = { branch: name, from, carry };
    const identity = findIdentity(session);
    if (identity === null) {
      const { root, remarks } = await openWorktreeHere(request);
      remarks.forEach(tell);
      return printPath(root);
    }
    const mover = { byAgent: isInsideCommand(), isFromOutside: !isInsideOwnCommand(identity.id), mayRunPrograms: true };
    const result = await enterWorktree(identity, request, mover);
    [describeMove(result), ...result.remarks].forEach(tell);
    printPath(result.directory);
  },
});

export const worktree: Command = defineGroup(
  "worktree",
  "Go to a branch's worktree, or list, diff, land and remove them",
  [add, ...FINISHING],
);
