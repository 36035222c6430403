import { ask } from "../../../adapter/plugin/client.ts";
import type { DshEvent, DshReply } from "../protocol.ts";
import { LoadedConversation } from "./conversation.ts";
import type { Agent, DshContext } from "./dsh-api.ts";
import { relocateLive, whyNotLive } from "./relocation.ts";

/** Follows dsh's agents through their lives and turns, and relocates each when it is idle. */
export class Conversations {
  private readonly context: DshContext;
  private readonly loaded = new Map<string, LoadedConversation>();
  private readonly closing = new Set<Promise<unknown>>();

  constructor(context: DshContext) {
    this.context = context;
    context.on("agent/created", ({ agent }) => void this.ensure(agent));
    context.on("agent/status", ({ agent, status }) => void this.onStatus(agent, status));
    context.on("agent/disposed", ({ agent }) => this.onDisposed(agent));
    context.effect(() => () => this.shutDown());
  }

  ensure(agent: Agent): LoadedConversation {
    const { id, parentSession = "" } = agent.session.header;
    const known = this.loaded.get(id);
    if (known) return known;
    const parent = this.loaded.get(parentSession);
    const earlier = Promise.all([parent?.settled, ...this.closing]);
    const conversation: LoadedConversation = new LoadedConversation(this.context, agent, earlier, () =>
      this.onOutsideChange(conversation),
    );
    this.loaded.set(id, conversation);
    const opened = conversation.send({ event: "open" });
    // The parent waits until the subagent has copied its directory.
    parent?.inOrder(() => opened);
    opened.then(() => this.relocateIfIdle(conversation));
    return conversation;
  }

  /** For a reply that has queued a relocation: why it will not happen before dsh exits, or nothing. */
  delayNote({ agent, isQueued }: LoadedConversation): string {
    const reason = isQueued ? whyNotLive(this.context, agent.session) : null;
    return reason ? `\nThe conversation itself moves after dsh has stopped, because ${reason}.` : "";
  }

  /** Null when there is nothing to do now. The agent is held before this returns, so no turn can slip in. */
  relocateIfIdle(conversation: LoadedConversation): Promise<DshReply> | null {
    const { agent, isQueued, sender } = conversation;
    if (!isQueued || this.loaded.get(sender.session) !== conversation || whyNotLive(this.context, agent.session))
      return null;
    try {
      return agent
        .runMaintenance(() => conversation.inOrder(() => relocateLive(this.context, conversation)))
        .catch((failure) => ({ error: `The move failed: ${failure.message}` }));
    } catch {
      // The agent is busy. `onStatus` tries again when its turn ends.
      return null;
    }
  }

  private async onStatus(agent: Agent, status: string): Promise<void> {
    if (status !== "idle") return void this.ensure(agent).send({ event: "turn-start" });
    const conversation = this.loaded.get(agent.session.header.id);
    if (!conversation) return;
    const sent = conversation.send({ event: "turn-end" });
    if (this.relocateIfIdle(conversation)) return;
    // The reply may be the first to say that a relocation is queued.
    await sent;
    this.relocateIfIdle(conversation);
  }

  private async onOutsideChange(conversation: LoadedConversation): Promise<void> {
    if (conversation.agent.status !== "idle") return;
    await conversation.send({ event: "peek" });
    this.relocateIfIdle(conversation);
  }

  private async onDisposed({ session: { header } }: Agent): Promise<void> {
    const closed = this.loaded.get(header.id)?.close();
    if (!closed) return;
    this.loaded.delete(header.id);
    this.closing.add(closed);
    await closed;
    this.closing.delete(closed);
    const parent = this.loaded.get(header.parentSession ?? "");
    if (parent) this.relocateIfIdle(parent);
  }

  private async shutDown(): Promise<void> {
    await Promise.all([...this.closing, ...[...this.loaded.values()].map(({ agent }) => this.onDisposed(agent))]);
    await ask<DshEvent>({ session: "", workspace: "/", pid: process.pid }, { event: "shutdown" });
  }
}
