import { CdshError, EXIT } from "../system/errors.ts";
import { isObject, parseObject } from "../system/json.ts";
import { ID_VARIABLES } from "./host-variables.ts";
import { sessionNamed } from "./names.ts";

export interface Identity {
  id: string;
  host: string | null;
}

/** What cdsh tells the programs that a command starts, in `CDSH_INSIDE`. */
export interface Enclosing extends Identity {
  /** The id variables as the command got them: one that differs later names another session. */
  variables: Record<string, unknown>;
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
export function enclosingCommand(): Enclosing | null {
  const marker = process.env.CDSH_INSIDE ? parseObject(process.env.CDSH_INSIDE) : null;
  return marker && typeof marker.id === "string" && isObject(marker.variables)
    ? (marker as unknown as Enclosing)
    : null;
}

/** The value of `CDSH_INSIDE` for a command of this session. */
export function insideMarker({ id, host }: Identity): string {
  const variables: Enclosing["variables"] = {};
  for (const [variable] of ID_VARIABLES) variables[variable] = process.env[variable];
  return JSON.stringify({ id, host, variables });
}

/** True for an agent's command, whether cdsh or the host itself started it; false for the user or an orchestrator. */
export function isInsideCommand(): boolean {
  return Boolean(process.env.CDSH_INSIDE) || ID_VARIABLES.some(([variable, host]) => host && process.env[variable]);
}

/** True inside a command of this very session. */
export function isInsideOwnCommand(id: string): boolean {
  return isInsideCommand() && (enclosingCommand() ?? findIdentity())?.id === id;
}
