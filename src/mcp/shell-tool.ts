import type { CallToolResult } from "@modelcontextprotocol/server";
import type { Subprocess } from "bun";
import { z } from "zod";
import type { Identity } from "../session/identity.ts";
import { CdshError, errorCode } from "../system/errors.ts";
import { parseObject } from "../system/json.ts";
import { spawn } from "../system/spawn.ts";

const DEFAULT_TIMEOUT_SECONDS = 120;

const inputSchema = z.object({
  command: z.string().describe("A shell command"),
  working_directory: z.string().optional().describe("For this call only; relative to the session's directory"),
  timeout: z.number().positive().optional().describe(`Seconds; ${DEFAULT_TIMEOUT_SECONDS} by default`),
  extra_env: z
    .record(z.string().regex(/^[^=]+$/), z.string())
    .optional()
    .describe("Variables for this call"),
});

export const SHELL_TOOL = {
  description:
    "Run a shell command in this session's working directory. A `cd` that ends the command moves the session; " +
    "`cd DIR && COMMAND` does not. Returns stdout, stderr (up to 1 MiB of each), exitCode and the directory it started in.",
  inputSchema,
};

/** Each call gets a `cdsh exec` of its own, so that a timeout ends that call's processes and no others. */
export async function executeShellCommand(
  { id }: Identity,
  input: z.infer<typeof inputSchema>,
  signal: AbortSignal,
): Promise<CallToolResult> {
  const argv = [
    process.execPath,
    "exec",
    `--session=${id}`,
    `--workdir=${input.working_directory || "."}`,
    `--timeout=${input.timeout ?? DEFAULT_TIMEOUT_SECONDS}`,
    ...Object.entries(input.extra_env ?? {}).map(([name, value]) => `--env=${name}=${value}`),
    "--json",
    "--for-mcp",
    "--shell",
    "--",
    input.command,
  ];
  const child = spawnExec(argv, signal);
  const [text, stderr] = await Promise.all([new Response(child.stdout).text(), new Response(child.stderr).text()]);
  const outcome = parseObject(text);
  if (outcome === null) throw new CdshError(stderr.trim() || "the command was ended.");
  return { content: [{ type: "text", text }], structuredContent: outcome, isError: outcome.exitCode !== 0 };
}

/**
 * Starts `cdsh exec` with a stdin pipe that is never written to. The pipe closes when the server ends, in whatever way,
 * which tells the child to end its command.
 */
function spawnExec(argv: string[], signal: AbortSignal): Subprocess<"pipe", "pipe", "pipe"> {
  if (argv.some((word) => word.includes("\0"))) throw new CdshError("not run: no argument can hold a NUL character.");
  try {
    return spawn(argv, { stdio: ["pipe", "pipe", "pipe"], detached: true, signal });
  } catch (error) {
    if (errorCode(error) !== "E2BIG") throw error;
    throw new CdshError(
      "not run: the command or its variables are longer than the system lets a shell take.\n" +
        "Write it to a file in smaller parts, and run that file.",
    );
  }
}
