import { startWrites } from "../../call/start.ts";
import { COMMON_TOOLS, rebaseToolCall, toolNamed, writtenPaths } from "../../call/tool-call.ts";
import { loadConfig } from "../../session/config.ts";
import { sessionDirectory, sessionPosition } from "../../session/directory.ts";
import { useSession } from "../../session/session.ts";
import { CdshError, EXIT } from "../../system/errors.ts";
import { absolutePath } from "../../system/paths.ts";
import { print, readJsonInput, tell } from "../../system/stdio.ts";
import { type CliCommand, currentSession, defineCommand, printPath } from "../command.ts";
import { PARSING } from "../yargs.ts";

export const resolve: CliCommand = defineCommand({
  command: "resolve [paths..]",
  describe: "Make paths, or a tool call's paths, absolute",
  builder: (parser) =>
    parser
      // yargs reads a list of positionals as one greedy option.
      .parserConfiguration({ ...PARSING, "greedy-arrays": true })
      .positional("paths", { type: "string", array: true, describe: "They need not exist" })
      .option("tool", {
        type: "string",
        requiresArg: true,
        describe: "Read this tool's JSON arguments from stdin",
      })
      .example(`echo '{"file_path":"a.ts"}' | cdsh resolve --tool read`, ""),
  handler: async (options) => {
    const paths = options.paths ?? [];
    const hasPaths = paths.length > 0;
    const hasTool = options.tool !== undefined;
    if (hasPaths === hasTool) throw new CdshError("give either paths or --tool NAME.", EXIT.usage);
    const session = currentSession(options);
    const config = loadConfig();
    useSession(session);
    if (options.tool === undefined) {
      paths.map((path) => absolutePath(path, () => sessionDirectory(session.record, config))).forEach(printPath);
      return;
    }
    const input = rebaseToolCall(session, config, COMMON_TOOLS, options.tool, readJsonInput("the tool's arguments"));
    const written = writtenPaths(toolNamed(COMMON_TOOLS, options.tool), input);
    const { directory } = sessionPosition(session.record, config);
    if (written.length > 0) (await startWrites({ session, config, directory }, options.tool, written)).forEach(tell);
    print(JSON.stringify(input));
  },
});
