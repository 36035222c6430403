import { unwatchFile, watchFile } from "node:fs";
import { ask } from "../../../adapter/plugin/client.ts";
import type { Caller } from "../../../adapter/plugin/protocol.ts";
import type { DshEvent, DshReply } from "../protocol.ts";
import type { Agent } from "./dsh-api.ts";

const WATCH_INTERVAL_MS = 1000;

/** One loaded agent's line to cdsh, and what cdsh last said of it. */
export class Conversation {
  readonly agent: Agent;
  notice = "";
  isQueued = false;
  /** The variables of each command that has become a background job. */
  readonly promoted: Record<string, string>[] = [];
  /** Settles when everything that was put in order is done. */
  settled: Promise<unknown>;
  private watched: string | undefined;
  private isClosed = false;
  private readonly onOutsideChange: () => void;

  constructor(agent: Agent, after: Promise<unknown>, onOutsideChange: () => void) {
    this.agent = agent;
    this.settled = after;
    this.onOutsideChange = onOutsideChange;
  }

  get caller(): Caller {
    const { id, cwd, parentSession, origin } = this.agent.session.header;
    const isSubagent = origin === "subagent";
    return { session: id, workspace: cwd ?? process.cwd(), pid: process.pid, parent: parentSession, isSubagent };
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
    const events = event.event.startsWith("turn-") ? this.agent.session.events : undefined;
    const title = events?.findLast(({ type }) => type === "session/title")?.data?.title;
    const reply = await ask<DshEvent, DshReply>({ ...this.caller, title }, event, timeout);
    this.notice = reply.notice ?? this.notice;
    this.isQueued = reply.isQueued === true;
    if (reply.watch && !this.watched && !this.isClosed && !this.caller.isSubagent) {
      this.watched = reply.watch;
      watchFile(reply.watch, { persistent: false, interval: WATCH_INTERVAL_MS }, this.onOutsideChange);
    }
    return reply;
  }

  close(): Promise<unknown> {
    this.isClosed = true;
    if (this.watched) unwatchFile(this.watched, this.onOutsideChange);
    return this.send({ event: "close" });
  }
}
