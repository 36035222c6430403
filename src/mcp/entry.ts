import "../hosts/index.ts";
import { parseArgs } from "node:util";
import { EXIT } from "../system/errors.ts";
import { exitWith } from "../system/stdio.ts";
import { type ServerOptions, serve } from "./server.ts";

export async function runMcp(args: string[]): Promise<never> {
  await serve(readOptions(args)).catch(exitWith);
  process.exit(0);
}

function readOptions(args: string[]): ServerOptions {
  try {
    return parseArgs({ args, options: { session: { type: "string" }, host: { type: "string" } } }).values;
  } catch (error) {
    exitWith(error, EXIT.usage);
  }
}
