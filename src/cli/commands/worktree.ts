import { enterWorktree, openWorktreeHere } from "../../call/enter-worktree.ts";
import { findCheckout } from "../../checkout/checkout.ts";
import { tipOf } from "../../checkout/refs.ts";
import { callerDirectory } from "../../session/directory.ts";
import { findIdentity, isInsideCommand, isInsideOwnCommand } from "../../session/identity.ts";
import { describeMove } from "../../session/move/move.ts";
import { CdshError, EXIT } from "../../system/errors.ts";
import { tell } from "../../system/stdio.ts";
import { type CliCommand, defineCommand, defineGroup, nameOf, printPath } from "../command.ts";
import { didYouMean, guessCommands } from "../guesses.ts";
import { refuseForeignSession } from "../permissions.ts";
import { FINISHING_COMMANDS } from "./worktree-finish.ts";

/** `cdsh worktree NAME` makes a branch, which a mistyped subcommand must not do. */
function refuseMistypedCommand(name: string): void {
  const guesses = guessCommands("worktree", name, SUBCOMMANDS.map(nameOf));
  if (guesses.length === 0) return;
  const checkout = findCheckout(callerDirectory());
  const isExistingBranch = checkout !== null && tipOf(checkout, name) !== null;
  if (isExistingBranch) return;
  throw new CdshError(
    `there is no command \`worktree ${name}\`. ${didYouMean(guesses)}\n` +
      `For a branch of that name, write \`cdsh worktree add ${name}\`.`,
    EXIT.usage,
  );
}

const add: CliCommand = defineCommand({
  command: ["add <name>", "$0 <name>"],
  describe: "Go to a branch's worktree, making both if need be",
  builder: (parser) =>
    parser
      .positional("name", {
        type: "string",
        demandOption: true,
        describe: "The branch, or pr:N for a pull request of origin",
      })
      .option("from", {
        type: "string",
        requiresArg: true,
        describe: "Where a new branch starts [default: where the session began]",
      })
      .option("fetch", { type: "boolean", describe: "Fetch the base's upstream, and start there" })
      .option("trust", {
        type: "boolean",
        describe: "Give a pull request's worktree your local files, hooks and set-up",
      })
      .option("carry", { type: "boolean", describe: "Take this session's uncommitted changes along" })
      .example("cdsh worktree fix-login --fetch", ""),
  handler: async ({ _: words, session, name, from, fetch, carry, trust }) => {
    if (!words.includes("add")) refuseMistypedCommand(name);
    const request = { branch: name, from, fetch, carry, trust };
    const identity = findIdentity(session);
    if (identity === null) {
      const { root, remarks } = await openWorktreeHere(request);
      remarks.forEach(tell);
      return printPath(root);
    }
    refuseForeignSession("move", identity.id);
    const mover = { byAgent: isInsideCommand(), isFromOutside: !isInsideOwnCommand(identity.id), mayRunPrograms: true };
    const result = await enterWorktree(identity, request, mover);
    [describeMove(result), ...result.remarks].forEach(tell);
    printPath(result.root);
  },
});

const SUBCOMMANDS = [add, ...FINISHING_COMMANDS];

export const worktree: CliCommand = defineGroup(
  "worktree",
  "Go to a branch's worktree, or list, diff, land and remove them",
  SUBCOMMANDS,
);
