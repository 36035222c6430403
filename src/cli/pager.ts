import { isatty } from "node:tty";
import { swallow } from "../system/errors.ts";
import { findProgram } from "../system/files.ts";
import { spawn } from "../system/spawn.ts";
import { writeTo } from "../system/stdio.ts";

/** Prints through the user's pager on a terminal, and otherwise plainly. */
export async function page(lines: Iterable<string> | AsyncIterable<string | Buffer>): Promise<void> {
  const pager = isatty(1) && (process.env.PAGER ?? (findProgram("less", process.env.PATH) && "less"));
  if (!pager) {
    for await (const line of lines) writeTo(1, Buffer.concat([Buffer.from(line), Buffer.from("\n")]));
    return;
  }
  // As git sets it: colours pass, and a text that fits the screen is only printed.
  const env = { LESS: "FRX", ...process.env };
  const child = spawn(["/bin/sh", "-c", pager], { stdio: ["pipe", "inherit", "inherit"], env });
  // Ctrl-C is the pager's.
  process.on("SIGINT", () => {});
  try {
    for await (const line of lines) await child.stdin.write(`${line}\n`);
    await child.stdin.end();
  } catch (error) {
    // The user has quit the pager before the end.
    swallow(error);
  }
  await child.exited;
}
