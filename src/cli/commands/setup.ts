import { type Command, defineCommand } from "../command.ts";

export const setup: Command = defineCommand({
  command: "setup",
  describe: "Wire up every installed agent host, choose the settings, and check the result",
  builder: (parser) =>
    parser
      .option("yes", {
        type: "boolean",
        alias: "y",
        describe: "Do not ask; settings that are not named stay as they are",
      })
      .option("dry-run", { type: "boolean", describe: "Show the changes as a diff, and make none" })
      .option("remove", { type: "boolean", describe: "Take the wiring and these settings out again" })
      .option("worktrees", { type: "boolean", describe: "Let agents work in their repository's worktrees unasked" })
      .option("fence", { type: "boolean", describe: "Keep an agent's writes inside the worktree that it is in" })
      .option("environment", { type: "boolean", describe: "Give each command its directory's direnv, mise and .venv" })
      .conflicts("remove", ["worktrees", "fence", "environment"])
      .example("cdsh setup --yes --worktrees --no-fence", ""),
  handler: async (options) => (await import("../run-setup.ts")).runSetup(options),
});
