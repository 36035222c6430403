import { type Command, defineCommand, trailingWords } from "../command.ts";

export const relink: Command = defineCommand({
  command: "relink [old]",
  describe: "After renaming this folder, bring its conversations, settings and worktrees along",
  builder: (parser) =>
    parser
      .positional("old", { type: "string", describe: "Its old name [default: worked out]" })
      .option("yes", { type: "boolean", alias: "y", describe: "Do not ask" })
      .option("dry-run", { type: "boolean", describe: "Show the plan, and change nothing" })
      .example("cdsh relink", "In store, after `mv shop store`"),
  handler: async (options) => {
    const { relinkFolder } = await import("../run-relink.ts");
    await relinkFolder({ ...options, dir: ".", old: options.old ?? trailingWords(options)[0] });
  },
});
