import { enclosingCommand, ID_VARIABLES, sessionNamed } from "./identity.ts";
import { folderOfSession } from "./state-folder.ts";

// An agent may orchestrate sessions of its own, and must leave all others alone.

const FILE = "creator";

/** The session whose command this process runs in, whatever id the command has named since. */
export function callingAgent(): string | null {
  const ofHost = ID_VARIABLES.flatMap(([variable, host]) => (host && process.env[variable]) || []);
  return enclosingCommand()?.id ?? (ofHost[0] === undefined ? null : sessionNamed(ofHost[0]));
}

/** For a session that has just been recorded. */
export function noteCreator(id: string): void {
  const agent = callingAgent();
  if (agent !== null && agent !== id) folderOfSession(id).writeLine(FILE, JSON.stringify(agent));
}

export function creatorOf(id: string): string | null {
  const line = folderOfSession(id).readLine(FILE);
  return line === "" ? null : JSON.parse(line);
}
