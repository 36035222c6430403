import { loadConfig } from "../session/config.ts";
import { ownWorkdir, startDirectory } from "../session/directory.ts";
import { requireIdentity } from "../session/identity.ts";
import { openSession } from "../session/session.ts";
import { rawArguments } from "../system/arguments.ts";
import { shellQuote, toBytes } from "../system/text.ts";
import type { OwnOptions } from "./arguments.ts";
import { announceCall, guardOf, planOf } from "./call.ts";
import { enter, launch } from "./launch.ts";

/** The working end of `cdsh exec`: becomes the program, with no shell in between. */
export async function runProgram(options: OwnOptions, argv: string[]): Promise<never> {
  const session = openSession(requireIdentity(options.session));
  const { record } = session;
  const config = loadConfig();
  const guard = await guardOf(session, config);
  const directory = startDirectory(record, config, ownWorkdir(record, options.workdir));
  const variables = { ...options.variables, ...enter(session, directory) };
  await announceCall(config, toBytes(argv.map(shellQuote).join(" ")), { session, directory });
  const plan = await planOf(config, null, { session, directory });
  return launch({ session, guard, plan }, argv[0] ?? "", rawArguments(argv.length), variables);
}
