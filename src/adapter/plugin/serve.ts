import { stat } from "../../system/files.ts";
import { parseObject } from "../../system/json.ts";
import { print } from "../../system/stdio.ts";
import type { Adapter } from "../contract.ts";
import { answerHost } from "../engine.ts";

/** Answers one event a line, until the host hangs up. Nothing is remembered between two. */
export async function serve(adapter: Adapter): Promise<void> {
  Bun.unsafe.setJITPolicy(1);
  const installed = (): string => JSON.stringify(stat(process.argv0));
  const self = installed();
  for await (const line of console) {
    if (line === "") continue;
    if (installed() !== self) return print(JSON.stringify({ isOutdated: true }));
    print(JSON.stringify(await answerHost(adapter, parseObject(line) ?? {})));
  }
}
