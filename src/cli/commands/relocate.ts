import { HOSTS } from "../../hosts/index.ts";
import { type Command, defineCommand, trailingWords } from "../command.ts";

export const relocate: Command = defineCommand({
  command: "relocate [dir]",
  describe: "Move the session to another workspace, with its stored conversation",
  builder: (parser) =>
    parser
      .positional("dir", { type: "string", describe: "The new workspace [default: the waiting request's]" })
      .option("yes", { type: "boolean", alias: "y", describe: "Do not ask" })
      .option("dry-run", { type: "boolean", describe: "Show the plan, and change nothing" })
      .option("host", {
        type: "string",
        requiresArg: true,
        choices: HOSTS.map(({ name }) => name),
        describe: "Whose conversation it is, if cdsh has never seen it",
      })
      .option("cancel", { type: "boolean", describe: "Drop the waiting, queued or failed request" })
      .option("undo", { type: "boolean", describe: "Move back to the previous workspace" })
      .option("relink", {
        type: "string",
        requiresArg: true,
        describe: "The folder's old name: bring all of its conversations and sessions along",
      })
      .conflicts({ cancel: ["dir", "undo", "relink", "dry-run"], undo: ["dir", "relink"] })
      .example("cdsh relocate ../shop-v2", "Move the session")
      .example("cdsh relocate", "Answer the agent's request")
      .example("cdsh relocate store --relink shop", "After `mv shop store`"),
  handler: async (options) => {
    const { runRelocate } = await import("../run-relocate.ts");
    await runRelocate({ ...options, dir: options.dir ?? trailingWords(options)[0] });
  },
});
