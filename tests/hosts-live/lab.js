// What the drivers in hosts/ and the tests share. Importing it starts nothing.
import { homedir } from "node:os";
import { join } from "node:path";

export const LAB = process.env.CDSH_LAB ?? join(homedir(), ".cache/cdsh-lab");
export const MODEL_PORT = 8099;
export const MODEL_URL = `http://127.0.0.1:${MODEL_PORT}`;

/** How long to wait for anything. It is long because a host can take minutes to start on a busy machine. */
export const PATIENCE = Number(process.env.CDSH_TEST_PATIENCE ?? 280) * 1000;

export const tool = (name, args = {}) => ({ tool: name, args });

/** A step that the user takes, outside the agent, before the model's next reply. */
export const outside = (command) => ({ outside: command });

export const patchText = (body) => `*** Begin Patch\n${body}\n*** End Patch`;

/** `what` is text, or a function that gives it once the wait has failed. */
export async function waitFor(what, holds) {
  for (const deadline = Date.now() + PATIENCE; !(await holds()); await Bun.sleep(100)) {
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${typeof what === "function" ? what() : what}`);
  }
}
