import { loadConfig } from "../../session/config.ts";
import { findIdentity, isInsideCommand, isInsideOwnCommand } from "../../session/identity.ts";
import { changeDirectory, describeMove } from "../../session/move.ts";
import { findSession } from "../../session/session.ts";
import { CdshError, EXIT } from "../../system/errors.ts";
import { tell } from "../../system/stdio.ts";
import { printable } from "../../system/text.ts";
import { openTerminal } from "../../tui/terminal.ts";
import { type Command, defineCommand, printPath } from "../command.ts";

export const ui: Command = defineCommand({
  command: "ui",
  describe: "Watch sessions, pick from their history and approve relocations",
  builder: (parser) =>
    parser
      .option("print", { type: "boolean", describe: "Print the chosen directory, and move nobody" })
      .example("cdsh ui", "Every session, or the history of the one that is named")
      .example('cd "$(cdsh ui --print)"', "Go to where an agent works"),
  handler: async (options) => {
    const config = loadConfig();
    const focus = findIdentity(options.session)?.id ?? null;
    const terminal = openTerminal();
    if (terminal === null) {
      throw new CdshError(
        "ui needs a terminal.\nFor plain text, run `cdsh history` or `cdsh session list`.",
        EXIT.usage,
      );
    }
    const choice = await (await import("../../tui/browse.tsx")).browse(terminal, focus, config, options.print === true);
    if (choice === null) throw new CdshError("", EXIT.cancelled);
    if (options.print) return printPath(choice.directory);
    const session = findSession(choice.session);
    if (session === null) throw new CdshError(`session ${printable(choice.session)} has been closed.`);
    const request = { byAgent: isInsideCommand(), isFromOutside: !isInsideOwnCommand(session.id) };
    const result = changeDirectory(session, { ...request, target: choice.directory }, config);
    if (result.outcome === "waiting") tell(describeMove(result));
    printPath(result.directory);
  },
});
