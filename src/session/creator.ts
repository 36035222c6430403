import { enclosingCommand, ID_VARIABLES, sessionNamed } from "./identity.ts";
import { folderOfSession } from "./store/state-folder.ts";

// Records which session created another, since an agent may close, move or guard only the sessions that it created.

const FILE = "creator";

/** The session whose command this process runs in, even if that command has switched to another session id. */
export function callingAgent(): string | null {
  const conversation = ID_VARIABLES.map(([variable, host]) => host && process.env[variable]).find(Boolean);
  return enclosingCommand()?.id ?? (conversation ? sessionNamed(conversation) : null);
}

/** Notes the calling agent as the creator of a session that has just been recorded. */
export function noteCreator(id: string): void {
  const agent = callingAgent();
  if (agent !== null && agent !== id) folderOfSession(id).writeLine(FILE, JSON.stringify(agent));
}

export function creatorOf(id: string): string | null {
  const line = folderOfSession(id).readLine(FILE);
  return line === "" ? null : JSON.parse(line);
}
