// Bundled into each plugin. It runs inside the host, on Node or Bun, and holds no rules.
import { execFile, spawnSync } from "node:child_process";
import { Line } from "./line.ts";
import type { Caller, PluginEvent, PluginReply, PluginSettings } from "./protocol.ts";

declare const CDSH: PluginSettings;

export const settings: PluginSettings = CDSH;

const ARGUMENTS = ["hook", settings.host];
const REPLY_LIMIT = 256 << 20;
const TIMEOUT_MS = 60_000;
const LINE_TIMEOUT_MS = 10_000;
/** The frequent events. Each can be sent twice, so a fresh cdsh answers whatever the lasting child leaves unanswered. */
const ON_THE_LINE = ["before-tool", "after-tool", "turn-start", "turn-end", "peek"];

// A host may load the plugin more than once.
const shared = globalThis as { cdshLine?: Line };

/** Never rejects: a cdsh that is missing or broken becomes the reply's `error`. */
export async function ask<Event extends { event: string } = PluginEvent, Reply = PluginReply>(
  caller: Caller,
  event: Event,
  timeout: number = TIMEOUT_MS,
): Promise<Reply & { error?: string }> {
  const message = JSON.stringify({ ...caller, ...event });
  return (
    (ON_THE_LINE.includes(event.event) && (await askOnLine<Reply & object>(message))) ||
    askOnce<Reply>(message, timeout)
  );
}

async function askOnLine<Reply>(message: string): Promise<Reply | null> {
  try {
    if (!shared.cdshLine?.isOpen) shared.cdshLine = new Line(settings.links.cdsh, [...ARGUMENTS, "--serve"]);
    const line = shared.cdshLine;
    const reply = JSON.parse((await line.ask(message, LINE_TIMEOUT_MS)) ?? "null");
    if (!reply?.isOutdated) return reply;
    line.close();
  } catch {
    shared.cdshLine?.close();
  }
  return null;
}

function askOnce<Reply>(message: string, timeout: number): Promise<Reply & { error?: string }> {
  return new Promise((resolve) => {
    // Not the host's directory, which may have been deleted.
    const options = { cwd: "/", env: process.env, maxBuffer: REPLY_LIMIT, timeout };
    try {
      const child = execFile(settings.links.cdsh, ARGUMENTS, options, (failure, stdout, stderr) =>
        resolve(replyOf(failure, stdout, stderr)),
      );
      child.stdin?.on("error", () => {}).end(message);
    } catch (failure) {
      resolve(replyOf(failure as Error, "", ""));
    }
  });
}

/** For events that the host does not wait for, and may exit right after. */
export function askAndWait(caller: Caller, event: PluginEvent): void {
  const input = JSON.stringify({ ...caller, ...event });
  spawnSync(settings.links.cdsh, ARGUMENTS, { cwd: "/", env: process.env, input, timeout: TIMEOUT_MS });
}

function replyOf<Reply>(failure: Error | null, stdout: string, stderr: string): Reply & { error?: string } {
  try {
    if (failure) throw failure;
    return JSON.parse(stdout || "{}");
  } catch (error) {
    const cause = stderr.trim().slice(0, 500) || (error as Error).message;
    const wayOut = `Ask the user to reinstall cdsh and run \`cdsh doctor\`, or \`cdsh init ${settings.host} --remove\`.`;
    return { error: `cdsh could not be run at ${settings.links.cdsh} (${cause}). ${wayOut}` } as Reply & {
      error: string;
    };
  }
}
