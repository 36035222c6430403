import { writeAtomically } from "../system/atomic.ts";
import { CdshError, EXIT } from "../system/errors.ts";
import { isObject, parseObject } from "../system/json.ts";
import { configFile, hashedName, stateDirectory } from "./store/locations.ts";
import { stateFolder } from "./store/state-folder.ts";

// Finds out which session is calling, from flags and variables. A host is the agent program, such as a coding CLI.

export interface Identity {
  id: string;
  host: string | null;
}

/** What cdsh tells a command's processes about that command, in the variable `CDSH_INSIDE`. */
export interface Enclosing extends Identity {
  /** The values of `ID_VARIABLES` when the command began. One that differs later names another session. */
  variables: Record<string, unknown>;
  /** The state folder that the session is in. */
  state?: string;
  /** For a subagent: the session that its processes pass to when it ends. */
  parent?: string;
}

const ID_LIMIT = 4096;

export function findIdentity(flag?: string): Identity | null {
  if (flag !== undefined) return { id: checkedId(flag), host: null };
  const enclosing = enclosingCommand();
  for (const [variable, host] of ID_VARIABLES) {
    const id = process.env[variable];
    if (id && id !== enclosing?.variables[variable]) return { id: checkedId(host ? sessionNamed(id) : id), host };
  }
  return enclosing && { id: enclosing.id, host: enclosing.host };
}

export function requireIdentity(flag?: string): Identity {
  const identity = findIdentity(flag);
  if (identity) return identity;
  throw new CdshError(
    "no session is named.\nPass --session ID, set CDSH_SESSION, or start the agent with `cdsh run -- AGENT`.",
    EXIT.usage,
  );
}

export function checkedId(id: string): string {
  if (id !== "" && id.length <= ID_LIMIT) return id;
  throw new CdshError(`a session id must have 1 to ${ID_LIMIT} characters.`, EXIT.usage);
}

/** The agent's command that this process runs inside, when cdsh started it. */
export function enclosingCommand({ CDSH_INSIDE }: NodeJS.ProcessEnv = process.env): Enclosing | null {
  const marker = CDSH_INSIDE ? parseObject(CDSH_INSIDE) : null;
  const isValid = typeof marker?.id === "string" && isObject(marker.variables);
  return isValid ? (marker as unknown as Enclosing) : null;
}

/** The value of `CDSH_INSIDE` for a command of this session. */
export function insideMarker({ id, host }: Identity, parent: string | null): string {
  const variables: Enclosing["variables"] = {};
  for (const [variable] of ID_VARIABLES) variables[variable] = process.env[variable];
  return JSON.stringify({
    id,
    host,
    parent: parent ?? undefined,
    variables,
    state: stateDirectory(),
    config: configFile(),
  });
}

/** True for an agent's command, whether cdsh or the host itself started it; false for the user or an orchestrator. */
export function isInsideCommand(): boolean {
  return Boolean(process.env.CDSH_INSIDE) || ID_VARIABLES.some(([variable, host]) => host && process.env[variable]);
}

/** True inside a command of this very session. */
export function isInsideOwnCommand(id: string): boolean {
  return isInsideCommand() && (enclosingCommand() ?? findIdentity())?.id === id;
}

/** The variables that a host sets for its commands. */
export interface HostVariables {
  name: string;
  /** Holds the conversation's id. */
  sessionVariable?: string;
  /** Holds the id of the tool call, as the host's hooks get it. */
  callVariable?: string;
  /** Set for commands alone, where the host's MCP servers get `sessionVariable` too. */
  commandVariable?: string;
  /** Set where the host calls cdsh as its shell. */
  shell?: object;
}

/** Where an id comes from, in order, and the host that sets it. */
export const ID_VARIABLES: [variable: string, host: string | null][] = [
  ["CDSH_SESSION", null],
  ["CDSH_RUN_SESSION", null],
];

/** The hosts' variables that hold the id of the tool call. `addHostVariables` fills this in. */
export const CALL_VARIABLES: string[] = [];

/**
 * For hosts whose commands may bypass cdsh, and so lack `CDSH_INSIDE`: the variable that holds the id, and one that
 * must be set along with it to show that the process is a command.
 */
export const COMMAND_VARIABLES: [idVariable: string, alongWith: string][] = [];

export function addHostVariables({ name, sessionVariable, callVariable, commandVariable, shell }: HostVariables): void {
  if (sessionVariable && !shell) COMMAND_VARIABLES.push([sessionVariable, commandVariable ?? sessionVariable]);
  // A host's variable goes before the last entry, so that it outranks CDSH_RUN_SESSION.
  if (sessionVariable) ID_VARIABLES.splice(-1, 0, [sessionVariable, name]);
  if (callVariable) CALL_VARIABLES.push(callVariable);
}

// A binding ties a conversation to the session name that the user gave it, so that a resume need not repeat the name.
// Bindings are never pruned, since the named session may have a guard, which is never pruned either.

const bindings = stateFolder("names");

/** The session of a host's conversation: the name bound to it, or else its own id. */
export function sessionNamed(conversation: string): string {
  return bindings.read(hashedName(conversation)) || conversation;
}

export function isBoundName(id: string): boolean {
  return bindings.names().some((file) => bindings.read(file) === id);
}

export function bindName(conversation: string, name: string): void {
  if (sessionNamed(conversation) === name) return;
  // The file is synced to disk, since losing the binding could lose the conversation its guard.
  writeAtomically(`${bindings.path}/${hashedName(conversation)}`, name, { parents: "make" });
}
