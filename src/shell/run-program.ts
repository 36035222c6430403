import { loadConfig } from "../session/config.ts";
import { ownWorkdir, startDirectory } from "../session/directory.ts";
import { requireIdentity } from "../session/identity.ts";
import { openSession } from "../session/session.ts";
import { rawArguments } from "../system/arguments.ts";
import { CdshError } from "../system/errors.ts";
import { findProgram } from "../system/search-path.ts";
import { printable } from "../system/text.ts";
import type { OwnOptions } from "./arguments.ts";
import { guardOf } from "./call.ts";
import { enter, launch } from "./launch.ts";

/** The working end of `cdsh exec`: becomes the program, with no shell in between. */
export async function runProgram(options: OwnOptions, argv: string[]): Promise<never> {
  const session = openSession(requireIdentity(options.session));
  const { record } = session;
  const config = loadConfig();
  const guard = await guardOf(session, config);
  const variables = enter(session, startDirectory(record, config, ownWorkdir(record, options.workdir)));
  const name = argv[0] ?? "";
  const program = name.includes("/") ? name : findProgram(name, options.variables.PATH ?? process.env.PATH);
  if (program === null) throw new CdshError(`command not found: ${printable(name)}`, 127);
  return launch({ session, guard }, program, rawArguments(argv.length), { ...options.variables, ...variables });
}
