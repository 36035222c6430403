// Bundled into the extension.
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { ask } from "../../adapter/plugin/client.ts";
import type { Caller, PluginReply } from "../../adapter/plugin/protocol.ts";
import type { CommandContext, Context } from "./extension-api.ts";

const NO_TIMEOUT = 0;

export async function relocateLive(caller: Caller, context: CommandContext): Promise<void> {
  const { sessionManager } = context;
  const file = sessionManager.getSessionFile();
  if (!context.switchSession || file === undefined) {
    const reason = file ? "is a version that cannot switch conversations" : "does not save this conversation";
    return show(context, {
      text: `Commands and files follow the new directory. pi ${reason}, so nothing else does yet.`,
    });
  }
  // pi saves a conversation only once it has a prompt, and can switch only to a saved one.
  const isUnsaved = !existsSync(file);
  if (isUnsaved) {
    const lines = [sessionManager.getHeader(), ...sessionManager.getEntries()].map((entry) => JSON.stringify(entry));
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, `${lines.join("\n")}\n`, { flag: "wx" });
  }
  // pi would fail to make a file that is there already.
  if (!(await switchOver(caller, context)) && isUnsaved) rmSync(file, { force: true });
}

async function switchOver(caller: Caller, context: CommandContext): Promise<boolean> {
  const reply = await ask(caller, { event: "move-live" }, NO_TIMEOUT);
  if (!reply.moved) {
    show(context, reply);
    return false;
  }
  const { from, to, file } = reply.moved;
  try {
    if (file === null) throw new Error("pi keeps this conversation outside its sessions folder");
    const switched = await context.switchSession?.(file, { withSession: async (next) => show(next, reply) });
    if (switched?.cancelled) throw new Error("another extension cancelled the switch");
    return true;
  } catch (error) {
    show(context, await ask(caller, { event: "revert-move", from, to, reason: (error as Error).message }, NO_TIMEOUT));
    return false;
  }
}

export function show({ hasUI, ui }: Context, { error, text }: PluginReply): void {
  const message = error ?? text;
  if (message === undefined) return;
  if (hasUI) ui.notify(message, error ? "error" : "info");
  else process.stderr.write(`${message}\n`);
}
