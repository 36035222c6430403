import { reportDirectory } from "../adapter/report-directory.ts";

/** The calls of cdsh that a hook adds to a command, for a host whose shell cannot be replaced. */
export async function runAddedWords([_flag, ...args]: string[]): Promise<never> {
  return reportDirectory(args);
}
