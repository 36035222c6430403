import { unwatchFile, watchFile } from "node:fs";
import { type Notice, noticeUpdate } from "../../../adapter/notice/notice.ts";
import { ask } from "../../../adapter/plugin/client.ts";
import type { DshEvent, DshReply, DshSender } from "../protocol.ts";
import { type Agent, type DshContext, eventsOf } from "./dsh-api.ts";

const WATCH_INTERVAL_MS = 1000;

/** Sends one loaded agent's events to cdsh, and keeps the last reply's notice. */
export class LoadedConversation {
  readonly agent: Agent;
  notice = "";
  /** The notices so far, by their text, which is all that dsh stores of one. */
  private readonly notices = new Map<string, Notice>();
  /** A relocation is waiting. */
  isQueued = false;
  /** The variables of each command that has become a background job. */
  readonly backgroundJobVariables: Record<string, string>[] = [];
  /** Settles when all the work given to `inOrder` is done. */
  settled: Promise<unknown>;
  private watchedFile: string | undefined;
  private isClosed = false;
  private readonly onOutsideChange: () => void;
  private readonly context: DshContext;

  constructor(context: DshContext, agent: Agent, after: Promise<unknown>, onOutsideChange: () => void) {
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
    if (reply.noticeParts) this.notices.set(this.notice, reply.noticeParts);
    this.isQueued = reply.isQueued === true;
    if (reply.watch && !this.watchedFile && !this.isClosed && !this.sender.isSubagent) {
      this.watchedFile = reply.watch;
      watchFile(reply.watch, { persistent: false, interval: WATCH_INTERVAL_MS }, this.onOutsideChange);
    }
    // dsh's directory must not change just before a tool, whose paths were worked out from the present one.
    if (reply.directory && !this.isClosed && event.event !== "before-tool" && event.event !== "directory-set")
      await this.setDirectory(reply.directory);
    return reply;
  }

  /** What a model that has been `told` one notice needs of the current one. Null when it needs all. */
  noticeUpdateAfter(told: string | undefined): string | null {
    const current = this.notices.get(this.notice);
    const known = this.notices.get(told ?? "")?.facts.map(({ id }) => id) ?? [];
    return current ? noticeUpdate(current, known) : null;
  }

  /** Sets dsh's own directory. A refusal is only logged, since each call's paths are still rewritten. */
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
    if (this.watchedFile) unwatchFile(this.watchedFile, this.onOutsideChange);
    return this.send({ event: "close" });
  }
}
