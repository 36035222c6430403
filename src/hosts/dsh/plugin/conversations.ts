import { unwatchFile, watchFile } from "node:fs";
import { ask } from "../../../adapter/plugin/client.ts";
import type { DshEvent, DshReply, DshSender } from "../protocol.ts";
import { type Agent, type Context, eventsOf } from "./dsh-api.ts";
import { relocateLive, whyNotLive } from "./relocation.ts";

/** Follows dsh's agents through their lives and turns, and relocates each when it is idle. */
export class Conversations {
  private readonly context: Context;
  private readonly loaded = new Map<string, Conversation>();
  private readonly closing = new Set<Promise<unknown>>();

  constructor(context: Context) {
    this.context = context;
    context.on("agent/created", ({ agent }) => void this.of(agent));
    context.on("agent/status", ({ agent, status }) => void this.onStatus(agent, status));
    context.on("agent/disposed", ({ agent }) => this.onDisposed(agent));
    context.effect(() => () => this.shutDown());
  }

  of(agent: Agent): Conversation {
    const { id, parentSession = "" } = agent.session.header;
    const known = this.loaded.get(id);
    if (known) return known;
    const parent = this.loaded.get(parentSession);
    const earlier = Promise.all([parent?.settled, ...this.closing]);
    const conversation: Conversation = new Conversation(this.context, agent, earlier, () =>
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
  delayNote({ agent, isQueued }: Conversation): string {
    const reason = isQueued ? whyNotLive(this.context, agent.session) : null;
    return reason ? `\nThe conversation itself moves after dsh has stopped, because ${reason}.` : "";
  }

  /** Null when there is nothing to do now. The agent is held before this returns, so no turn can slip in. */
  relocateIfIdle(conversation: Conversation): Promise<DshReply> | null {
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
    const conversation = this.loaded.get(agent.session.header.id) ?? (status === "idle" ? null : this.of(agent));
    const sent = conversation?.send({ event: status === "idle" ? "turn-end" : "turn-start" });
    if (!conversation || status !== "idle" || this.relocateIfIdle(conversation)) return;
    await sent;
    this.relocateIfIdle(conversation);
  }

  private async onOutsideChange(conversation: Conversation): Promise<void> {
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

const WATCH_INTERVAL_MS = 1000;

/** Sends one loaded agent's events to cdsh, and keeps the last reply's notice. */
export class Conversation {
  readonly agent: Agent;
  notice = "";
  isQueued = false;
  /** The variables of each command that has become a background job. */
  readonly promoted: Record<string, string>[] = [];
  /** Settles when all the work given to `inOrder` is done. */
  settled: Promise<unknown>;
  private watched: string | undefined;
  private isClosed = false;
  private readonly onOutsideChange: () => void;
  private readonly context: Context;

  constructor(context: Context, agent: Agent, after: Promise<unknown>, onOutsideChange: () => void) {
    this.context = context;
    this.agent = agent;
    this.settled = after;
    this.onOutsideChange = onOutsideChange;
  }

  get sender(): DshSender {
    const { id, cwd, parentSession, origin } = this.agent.session.header;
    const isSubagent = origin === "subagent";
    const directory = this.isClosed ? undefined : this.context.get("workingDirectory")?.get(this.agent.session);
    return {
      session: id,
      workspace: cwd ?? process.cwd(),
      pid: process.pid,
      parent: parentSession,
      isSubagent,
      directory,
    };
  }

  /** dsh does not wait for its events' listeners, so their order is kept here. */
  inOrder<Result>(work: () => Promise<Result>): Promise<Result> {
    const done = this.settled.then(work);
    this.settled = done.catch(() => {});
    return done;
  }

  send(event: DshEvent): Promise<DshReply> {
    return this.inOrder(() => this.ask(event));
  }

  async ask(event: DshEvent, timeout?: number): Promise<DshReply> {
    const events = event.event.startsWith("turn-") ? eventsOf(this.agent.session) : undefined;
    const title = events?.findLast(({ type }) => type === "session/title")?.data?.title;
    const reply = await ask<DshEvent, DshReply>({ ...this.sender, title }, event, timeout);
    this.notice = reply.notice ?? this.notice;
    this.isQueued = reply.isQueued === true;
    if (reply.watch && !this.watched && !this.isClosed && !this.sender.isSubagent) {
      this.watched = reply.watch;
      watchFile(reply.watch, { persistent: false, interval: WATCH_INTERVAL_MS }, this.onOutsideChange);
    }
    // A call that is about to run has been told where to, from dsh's directory as it is now.
    if (reply.directory && !this.isClosed && event.event !== "before-tool" && event.event !== "directory-set")
      await this.setDirectory(reply.directory);
    return reply;
  }

  /** Where dsh refuses, each call's paths are still rewritten. */
  private async setDirectory(directory: string): Promise<void> {
    try {
      await this.context.get("workingDirectory")?.set(this.agent, directory);
      await this.ask({ event: "directory-set" });
    } catch (failure) {
      this.context.logger.warn(`cdsh: ${(failure as Error).message}`);
    }
  }

  close(): Promise<unknown> {
    this.isClosed = true;
    if (this.watched) unwatchFile(this.watched, this.onOutsideChange);
    return this.send({ event: "close" });
  }
}
