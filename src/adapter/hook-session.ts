import { checkedId, isInsideCommand } from "../session/identity.ts";
import { type Opening, openSession, type Session, useSession } from "../session/session.ts";
import { updateRecord } from "../session/store.ts";
import { CdshError } from "../system/errors.ts";
import { realPath } from "../system/files.ts";
import { isAbsolutePath, isObject, type JsonObject } from "../system/json.ts";
import { adapterState, keepAdapterState } from "./adapter-state.ts";

// For hosts that keep no directory of their own, and name their root in their events.

export function textIn(holder: JsonObject, field: string): string {
  const value = holder[field];
  if (typeof value === "string" && value !== "") return value;
  throw new CdshError(`the host's event has no \`${field}\`, as text.`);
}

export function toolInput({ tool_input }: JsonObject): JsonObject {
  if (isObject(tool_input)) return tool_input;
  throw new CdshError("the host's event has no `tool_input`, as an object.");
}

export function eventDirectory({ cwd }: JsonObject): string {
  if (isAbsolutePath(cwd)) return realPath(cwd) ?? cwd;
  throw new CdshError("the host's event has no `cwd`, as an absolute path.");
}

/** The id that the user gave the host outranks its own. One inherited from another agent's command does not. */
export function conversationId(event: JsonObject): string {
  const own = checkedId(textIn(event, "session_id"));
  return (!isInsideCommand() && process.env.CDSH_SESSION) || own;
}

/** The directory that the host starts its calls in. */
export function hostRoot(session: Session): string {
  const { root } = adapterState(session);
  return isAbsolutePath(root) ? root : session.record.workspace;
}

/** Opens the session of a host whose root is `opening.workspace`. A conversation resumed elsewhere takes it along. */
export async function openAtRoot(opening: Required<Opening>, known: Session | null = null): Promise<Session> {
  const session = known ?? openSession(opening);
  const { root, relayKey } = adapterState(session);
  if (root === opening.workspace && relayKey !== undefined) {
    useSession(session);
    return session;
  }
  const hasMoved = isAbsolutePath(root) && root !== opening.workspace;
  try {
    if (hasMoved) {
      const { relocated } = await import("../relocate/records.ts");
      const move = { from: root, to: opening.workspace, renamed: false, host: opening.host };
      updateRecord(session.id, (record) =>
        relocated(record, { ...move, requestId: record.relocation?.requestId ?? null }),
      );
    }
    keepAdapterState(session, { root: opening.workspace, relayKey: relayKey ?? crypto.randomUUID() });
  } catch (error) {
    // With read-only state tools still run, but not against a workspace that the host has left.
    if (hasMoved) throw error;
  }
  return openSession(opening);
}
