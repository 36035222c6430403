import { ownWorkdir, workdirOfProcess } from "../../call/place.ts";
import { denialHint } from "../../guard/denial-hint.ts";
import { guardInForce } from "../../guard/fence.ts";
import { readCommand } from "../../script/command.ts";
import { loadConfig } from "../../session/config.ts";
import { startDirectory } from "../../session/directory.ts";
import { requireIdentity } from "../../session/identity.ts";
import { findSession } from "../../session/session.ts";
import { rawArguments } from "../../system/arguments.ts";
import { type Captured, fitMessage } from "../../system/capture.ts";
import { ENTRIES } from "../../system/entries.ts";
import { attempt, CdshError, EXIT, swallow } from "../../system/errors.ts";
import { replaceProcess } from "../../system/replace-process.ts";
import { tell } from "../../system/stdio.ts";
import { dieOfInterrupt, supervise } from "../../system/supervise.ts";
import { shellQuote, toBytes } from "../../system/text.ts";
import {
  type CliCommand,
  currentSession,
  defineCommand,
  type GlobalOptions,
  printJson,
  trailingWords,
} from "../command.ts";

/** The longest delay that a timer takes, a little under 25 days. */
const MAX_TIMEOUT_SECONDS = 2_000_000;

const DESCRIPTION = "Run a program in the session's directory, with no shell in between";

export const exec: CliCommand = defineCommand({
  command: "exec",
  describe: DESCRIPTION,
  builder: (parser) =>
    parser
      .usage(`cdsh exec [options] -- PROGRAM [ARG...]\n\n${DESCRIPTION}`)
      .option("workdir", { type: "string", requiresArg: true, describe: "Start here, for this call only" })
      .option("timeout", {
        type: "string",
        requiresArg: true,
        describe: "Seconds until the whole process tree is ended",
      })
      .option("env", { type: "string", array: true, requiresArg: true, describe: "NAME=VALUE for the program" })
      .option("json", { type: "boolean", describe: "Print its output, status and directory, 1 MiB a stream" })
      .option("shell", { type: "boolean", describe: "Take one word as a shell command, as `cdsh -c` does" })
      // The MCP shell tool's call: out of the server's process group, and with output that fits in a reply.
      .option("for-mcp", { type: "boolean", hidden: true })
      .example("cdsh exec --timeout 60 --json -- npm test", ""),
  handler: async (options) => {
    const words = trailingWords(options);
    if (words.length === 0) throw new CdshError("name the program after --, as in `cdsh exec -- ls`.", EXIT.usage);
    if (options.shell && words.length > 1) {
      throw new CdshError("--shell takes the command as one word, as in `cdsh exec --shell -- 'cd src'`.", EXIT.usage);
    }
    const timeoutMs = options.timeout === undefined ? undefined : parseTimeout(options.timeout);
    const { id } = requireIdentity(options.session);
    // Shell mode runs the program. This process stays only if it must enforce a timeout or collect the output.
    const cdshArgv = [
      process.execPath,
      ...(options.session === undefined ? [] : [`--session=${id}`]),
      ...(options.workdir === undefined ? [] : [`--workdir=${options.workdir}`]),
      ...(options.env ?? []).map((setting) => `--env=${setting}`),
      ...(options.shell ? ["-c", "--"] : [ENTRIES.program]),
    ];
    if (timeoutMs === undefined && !options.json)
      replaceProcess(process.execPath, [...cdshArgv, ...rawArguments(words.length)]);

    const directory = directoryOfCall(options);
    const isForMcp = options["for-mcp"] === true;
    const supervision = { timeoutMs, capture: options.json === true, isIsolated: isForMcp };
    const { output, exitCode, timedOut, isInterrupted } = await supervise([...cdshArgv, ...words], supervision);
    if (output) {
      const stdout = isForMcp ? fitMessage(output.stdout) : output.stdout;
      const stderr = isForMcp ? fitMessage(output.stderr) : output.stderr;
      const command = options.shell ? (words[0] ?? "") : words.map(shellQuote).join(" ");
      const hint = await guardHint(id, command, directory ?? "/", [stdout, stderr]);
      const notes = [truncationNote("stdout", stdout), truncationNote("stderr", stderr), hint];
      // The note comes first, since a client may show only the start of a long result.
      const note = notes.filter(Boolean).join(" ") || undefined;
      const truncated = stdout.isCut || stderr.isCut;
      printJson({ note, stdout: stdout.text, stderr: stderr.text, exitCode, timedOut, truncated, directory });
    } else if (timedOut) tell(`timed out after ${options.timeout} seconds`);
    process.exitCode = exitCode;
    if (isInterrupted) dieOfInterrupt();
  },
});

function truncationNote(name: string, { isCut, size }: Captured): string | null {
  return isCut ? `${name} was cut: this is the start of ${size} bytes. Redirect it to a file to keep it all.` : null;
}

/** Returns an explanation if the output suggests that the session's guard denied the command something. */
async function guardHint(id: string, command: string, start: string, streams: Captured[]): Promise<string | null> {
  try {
    const session = findSession(id);
    const guard = session && guardInForce(session, loadConfig());
    const output = streams.flatMap(({ text, ending }) => [text, ending]);
    return (
      guard && denialHint(guard, output.join("\n"), start, (await readCommand(toBytes(command))).effectsFrom(start))
    );
  } catch (error) {
    // A damaged guard has refused the call, with a message of its own.
    swallow(error);
    return null;
  }
}

function parseTimeout(text: string): number {
  const seconds = Number(text);
  if (seconds > 0 && seconds <= MAX_TIMEOUT_SECONDS) return seconds * 1000;
  throw new CdshError(`--timeout takes seconds, above 0 and up to ${MAX_TIMEOUT_SECONDS}.`, EXIT.usage);
}

/** Null when the directory is broken. The call itself then says why. */
function directoryOfCall(options: GlobalOptions & { workdir?: string }): string | null {
  return attempt(() => {
    const { record } = currentSession(options);
    return startDirectory(record, loadConfig(), ownWorkdir(record, workdirOfProcess(options.workdir)));
  });
}
