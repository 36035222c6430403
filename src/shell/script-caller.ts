import { basename } from "../system/paths.ts";
import { processTable } from "../system/processes.ts";

const SCRIPT_RUNNERS = /^(g?make|just|ninja|task|rake|xargs|find|parallel|git|npm|pnpm|yarn|watch|entr)( |$)/;
const SHELLS = /^-?(ba|da|z|k|a)?sh$/;

/** Whether a build tool or a script calls, and not the agent, which may have started one without its shell. */
export function isCalledByScript(): boolean {
  const [program = "", ...args] = processTable.argumentsOf(process.ppid);
  if (SCRIPT_RUNNERS.test(basename(program))) return true;
  // `sh -c` only carries an agent's call.
  return SHELLS.test(basename(program)) && args.length > 0 && !args.some((word) => /^-\w*c/.test(word));
}
