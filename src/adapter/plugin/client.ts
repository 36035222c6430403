// A plugin's end of the protocol. This file is bundled into each plugin, runs inside the host on Node or Bun, and
// leaves every decision to cdsh.
import { type ChildProcessWithoutNullStreams, execFile, spawn, spawnSync } from "node:child_process";
import { createInterface } from "node:readline";
import { type PluginEvent, type PluginReply, type PluginSettings, PROTOCOL, type Sender } from "./protocol.ts";

declare const CDSH: PluginSettings;

export const settings: PluginSettings = CDSH;

const ARGUMENTS = ["hook", settings.host];
const REPLY_LIMIT = 256 << 20;
const TIMEOUT_MS = 60_000;
const HELPER_TIMEOUT_MS = 10_000;
/**
 * The events that go to the helper, a long-running cdsh child. Each is safe to send twice, so a fresh cdsh is asked
 * when the helper gives no answer.
 */
const FREQUENT_EVENTS = ["before-tool", "after-tool", "turn-start", "turn-end", "peek"];

// The helper is kept in a global, since a host may load the plugin more than once.
const shared = globalThis as { cdshHelper?: Helper };

/** Never rejects: a cdsh that is missing or broken becomes the reply's `error`. */
export async function ask<Event extends { event: string } = PluginEvent, Reply extends PluginReply = PluginReply>(
  sender: Sender,
  event: Event,
  timeout: number = TIMEOUT_MS,
): Promise<Reply> {
  const message = JSON.stringify({ protocol: PROTOCOL, ...sender, ...event });
  const helperReply = FREQUENT_EVENTS.includes(event.event) ? await askHelper<Reply>(message) : null;
  return helperReply || askNewProcess<Reply>(message, timeout);
}

async function askHelper<Reply>(message: string): Promise<Reply | null> {
  try {
    if (!shared.cdshHelper?.isOpen) shared.cdshHelper = new Helper(settings.links.cdsh, [...ARGUMENTS, "--serve"]);
    const helper = shared.cdshHelper;
    const reply = JSON.parse((await helper.ask(message, HELPER_TIMEOUT_MS)) ?? "null");
    if (!reply?.isOutdated) return reply;
    helper.close();
  } catch {
    // Whatever went wrong, a fresh cdsh is asked, and reports it. There is no debug log inside a host.
    shared.cdshHelper?.close();
  }
  return null;
}

function askNewProcess<Reply>(message: string, timeout: number): Promise<Reply> {
  return new Promise((resolve) => {
    // The child starts in /, since the host's directory may have been deleted.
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

/** Sends an event synchronously, for when the host would not await the plugin, and may exit right after. */
export function askAndWait(sender: Sender, event: PluginEvent): void {
  const input = JSON.stringify({ protocol: PROTOCOL, ...sender, ...event });
  spawnSync(settings.links.cdsh, ARGUMENTS, { cwd: "/", env: process.env, input, timeout: TIMEOUT_MS });
}

function replyOf<Reply>(failure: Error | null, stdout: string, stderr: string): Reply {
  try {
    if (failure) throw failure;
    return JSON.parse(stdout || "{}");
  } catch (error) {
    const cause = stderr.trim().slice(0, 500) || (error as Error).message;
    const wayOut = `Ask the user to reinstall cdsh and run \`cdsh doctor\`, or \`cdsh init ${settings.host} --remove\`.`;
    return { error: `cdsh could not be run at ${settings.links.cdsh} (${cause}). ${wayOut}` } as Reply;
  }
}

/** A cdsh child that answers in order, a line each. The child ends when its input closes, however the host ends. */
export class Helper {
  isOpen = true;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly waiting: ((reply: string | null) => void)[] = [];

  constructor(program: string, args: string[]) {
    // In a process group of its own, the child does not get the terminal's Ctrl-C.
    this.child = spawn(program, args, { cwd: "/", env: process.env, detached: true });
    const { child } = this;
    child.on("error", () => this.close()).on("close", () => this.close());
    child.stdin.on("error", () => this.close());
    child.stderr.resume();
    createInterface({ input: child.stdout }).on("line", (line) => this.waiting.shift()?.(line));
    // The child must not keep the host from exiting.
    for (const handle of [child, child.stdin, child.stdout, child.stderr]) (handle as { unref?(): void }).unref?.();
  }

  /** Null when the child has ended or is too slow. */
  ask(message: string, timeout: number): Promise<string | null> {
    return new Promise((resolve) => {
      const timer = setTimeout(() => this.close(), timeout);
      this.waiting.push((reply) => {
        clearTimeout(timer);
        resolve(reply);
      });
      this.child.stdin.write(`${message}\n`);
    });
  }

  close(): void {
    this.isOpen = false;
    this.child.kill("SIGKILL");
    for (const waiter of this.waiting.splice(0)) waiter(null);
  }
}
