import { findTrustedCheckout } from "../../checkout/checkout.ts";
import { findRepository } from "../../checkout/repository.ts";
import { loadConfig } from "../../session/config.ts";
import { findIdentity, isInsideCommand, isInsideOwnCommand } from "../../session/identity.ts";
import { changeDirectory, describeMove } from "../../session/move/move.ts";
import { findSession } from "../../session/session.ts";
import { CdshError, EXIT } from "../../system/errors.ts";
import { stat } from "../../system/files.ts";
import { processDirectory } from "../../system/native-files.ts";
import { tell } from "../../system/stdio.ts";
import { printable } from "../../system/text.ts";
import { openTerminal } from "../../tui/terminal.ts";
import { type CliCommand, defineCommand, printPath } from "../command.ts";

export const ui: CliCommand = defineCommand({
  command: "ui",
  describe: "See worktrees, changes and sessions; land, remove and undo",
  builder: (parser) =>
    parser
      .option("print", { type: "boolean", describe: "Print the chosen directory, and move nobody" })
      .option("answer", { type: "boolean", hidden: true })
      .example("cdsh ui", "This repository's worktrees, or the history of the session that is named")
      .example('cd "$(cdsh ui --print)"', "Go to where an agent works"),
  handler: async (options) => {
    // The TUI runs `ui --answer` as a helper process, to answer one query.
    if (options.answer) return (await import("../../tui/data/helper.ts")).answerQuery(await Bun.stdin.json());
    const config = loadConfig();
    const focus = findIdentity(options.session)?.id ?? null;
    const terminal = openTerminal();
    if (terminal === null) {
      throw new CdshError(
        "ui needs a terminal.\nFor plain text, run `cdsh worktree list`, `cdsh history` or `cdsh session list`.",
        EXIT.usage,
      );
    }
    const start = { focus, config, repository: repositoryHere(), onlyPrints: options.print === true };
    const choice = await (await import("../../tui/app.tsx")).runTui(terminal, start);
    if (choice === null) throw new CdshError("", EXIT.cancelled);
    if ("line" in choice) return printPath(choice.line);
    const session = findSession(choice.session);
    if (session === null) throw new CdshError(`session ${printable(choice.session)} has been closed.`);
    const request = { byAgent: isInsideCommand(), isFromOutside: !isInsideOwnCommand(session.id) };
    const result = changeDirectory(session, { ...request, target: choice.directory }, config);
    if (result.outcome === "waiting") tell(describeMove(result));
    printPath(result.directory);
  },
});

/** The repository's common git directory. Git runs only in what may be a bare one, since it delays the first frame. */
function repositoryHere(): string | null {
  const directory = processDirectory();
  if (directory === null) return null;
  const checkout = findTrustedCheckout(directory);
  if (checkout) return checkout.commonDirectory;
  const mayBeBare = stat(`${directory}/HEAD`) !== null;
  return mayBeBare ? (findRepository(directory)?.commonDirectory ?? null) : null;
}
