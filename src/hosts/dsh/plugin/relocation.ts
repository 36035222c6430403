import type { DshReply } from "../protocol.ts";
import type { LoadedConversation } from "./conversation.ts";
import type { DshContext, DshSession, Services } from "./dsh-api.ts";

interface FailedRelocation {
  from: string;
  to: string;
  reason: string;
}

const NO_TIMEOUT = 0;

/** The field of each side table's rows that holds a directory. */
const SIDE_TABLES = [
  ["messageFeedback", "session"],
  ["sessionProjectionCache", "identity"],
] as const;

/** Why this dsh cannot relocate the session while it runs, or null. */
export function whyNotLive(context: DshContext, session: DshSession): string | null {
  const persistence = context.get("sessionPersistence");
  const hasKnownInternals =
    typeof persistence?.coordinator?.serialize === "function" &&
    persistence.coordinator.states instanceof Map &&
    typeof context.get("sessions")?.flush === "function" &&
    Object.getOwnPropertyDescriptor(session, "header")?.writable &&
    SIDE_TABLES.every(([name]) => !context.get(name) || typeof context.get(name)?.table?.put === "function");
  if (!hasKnownInternals) return "cdsh does not recognise the internals of this version of dsh";
  return context.get("workspaceRegistry") ? null : "this dsh profile does not keep the list of workspaces";
}

/** Carries out a queued relocation. Call it with the agent held idle, and only when `whyNotLive` has no objection. */
export async function relocateLive(context: DshContext, conversation: LoadedConversation): Promise<DshReply> {
  const { session } = conversation.agent;
  const { id } = session.header;
  const [sessions, persistence] = [service(context, "sessions"), service(context, "sessionPersistence")];
  if (sessions.list().some(({ header }) => header.origin === "subagent" && header.parentSession === id)) {
    return { text: "The conversation itself moves when its subagents have finished." };
  }
  await sessions.flush(session);
  // Holding dsh's write queue keeps it from writing the log until the files have moved and it knows where they are.
  return persistence.coordinator.serialize(id, async () => {
    const file = persistence.locate(session.header)?.path ?? "";
    let reply = await conversation.ask({ event: "relocate", file }, NO_TIMEOUT);
    if (reply.error) reply = await recover(conversation, reply);
    if (!reply.relocated) return reply;
    const { from, to } = reply.relocated;
    const ids = [id, ...(reply.subagentIds ?? [])];
    try {
      setHeaderDirectory(context, session, ids, to);
      await registerInWorkspace(context, ids, to);
    } catch (failure) {
      return rollBack(context, conversation, ids, { from, to, reason: (failure as Error).message });
    }
    await conversation.ask({ event: "confirm-relocation" });
    return reply;
  });
}

/** cdsh may have died half way, so it is asked where the files are. */
async function recover(conversation: LoadedConversation, failed: DshReply): Promise<DshReply> {
  const reply = await conversation.ask({ event: "recover-relocation" }, NO_TIMEOUT);
  return reply.relocated ? reply : failed;
}

async function rollBack(
  context: DshContext,
  conversation: LoadedConversation,
  ids: string[],
  relocation: FailedRelocation,
): Promise<DshReply> {
  const { session } = conversation.agent;
  let reply = await conversation.ask({ event: "revert-relocation", ...relocation }, NO_TIMEOUT);
  if (reply.error) reply = await recover(conversation, reply);
  const { directory, error } = rollbackOutcome(reply, relocation);
  setHeaderDirectory(context, session, ids, directory);
  await registerInWorkspace(context, ids, directory).catch((failure) =>
    context.logger.warn(`cdsh: ${failure.message}`),
  );
  return { error };
}

/** dsh must write where the files are, even if they could not be moved back. */
function rollbackOutcome(
  reply: DshReply,
  { from, to, reason }: FailedRelocation,
): { directory: string; error?: string } {
  // The files have stayed in the new place.
  if (reply.error) return { directory: to, error: reply.error };
  // The rollback was cut short, and `recover` has found the files.
  if (reply.relocated) return { directory: reply.relocated.to, error: `The move could not be completed: ${reason}` };
  return { directory: from, error: reply.text };
}

/** Updates the header that tools and the sandbox read, and the copies of it that say where each log is written. */
function setHeaderDirectory(context: DshContext, session: DshSession, ids: string[], cwd: string): void {
  const { states, preparations } = service(context, "sessionPersistence").coordinator;
  session.header = Object.freeze({ ...session.header, cwd });
  for (const id of ids) {
    const state = states.get(id);
    if (state) state.meta = { ...state.meta, cwd };
    preparations?.invalidate?.(id);
  }
}

/** Updates the list of workspaces, titles and ratings through dsh, which would overwrite edits to their files. */
async function registerInWorkspace(context: DshContext, ids: string[], cwd: string): Promise<void> {
  const [id = ""] = ids;
  const registry = service(context, "workspaceRegistry");
  const target = await registry.create(cwd);
  // Detach before attaching, because an id that is listed twice stops dsh from starting.
  for (const workspace of registry.list()) if (workspace !== target) await workspace.detachSession(id);
  await target.attachSession(id);
  for (const [name, field] of SIDE_TABLES) {
    const table = context.get(name)?.table;
    for (const each of ids) {
      const row = table?.get(each);
      if (row) await table?.put(each, { ...row, [field]: { ...row[field], cwd } });
    }
  }
}

function service<Name extends keyof Services>(context: DshContext, name: Name): Services[Name] {
  const found = context.get(name);
  if (!found) throw new Error(`dsh's ${name} service has stopped`);
  return found;
}
