import type { Conversations } from "./conversations.ts";
import { type DshContext, type DshSession, eventsOf, type Message } from "./dsh-api.ts";

// The notice tells the model where the session works. It is part of dsh's runtime context, which dsh sends again after
// a compaction. But dsh also sends all of it for any change, so where nothing has to be withdrawn, a `short` message of
// cdsh's own is sent instead. A `snapshot` is dsh's message with the whole runtime context.

const VARIABLE = "cdsh_notice";
const SECTION = "cdsh:directory";
const SOURCE = { kind: "plugin", plugin: "cdsh" };
/** Version 4 of dsh's log cannot be read with the kind `plugin` in it, and converts older messages to this. */
const OWN_SOURCE = { kind: "plugin:cdsh" };

export function addNotice(context: DshContext, conversations: Conversations): void {
  /** The last short message of each conversation, and the notice that it completed. */
  const sent = new WeakMap<DshSession, { id: string; notice: string }>();
  // The notice goes in through a variable, because dsh would read `{{` in a directory's name as a reference.
  context.systemPrompt.variable(VARIABLE, () => "");
  context.systemPrompt.context({ name: SECTION, order: 120, text: `{{${VARIABLE}}}` });
  context.on("system-prompt/assemble", async ({ variables }, { agent }, next) => {
    const conversation = agent && conversations.ensure(agent);
    await conversation?.settled;
    variables[VARIABLE] = conversation?.notice ?? "";
    return next();
  });

  context.on("agent/pre-step", async ({ agent }, next) => {
    const decision = await next();
    const { session } = agent;
    if (!decision.messages) return decision;
    const { snapshot, short } = lastInView(session);
    const proposed = decision.messages.find(isSnapshot);
    if (!short && !(snapshot && proposed)) return decision;

    const conversation = conversations.ensure(agent);
    const { notice } = conversation;
    const last = sent.get(session);
    // The notice that the model has now: "" for none, undefined when its last short message is not on record here.
    let told: string | undefined;
    if (!short) told = noticeIn(snapshot);
    else if (last?.id === short.id) told = last.notice;
    const update = conversation.noticeUpdateAfter(told);
    const withdrawsFact = told !== "" && notice !== told && update === null;
    const sendsSnapshot = proposed && (otherSectionsOf(proposed) !== otherSectionsOf(snapshot) || withdrawsFact);
    const messages = sendsSnapshot ? decision.messages : decision.messages.filter((message) => message !== proposed);
    // A snapshot withdraws only other snapshots, so one with no notice would leave a short message standing.
    const isUpToDate = sendsSnapshot ? notice !== "" || !short : notice === told;
    if (isUpToDate) return { ...decision, messages };
    const text = (update ?? notice) || `The working directory is the workspace, ${JSON.stringify(session.header.cwd)}.`;
    const id = crypto.randomUUID();
    sent.set(session, { id, notice });
    const source = (short ?? snapshot)?.source.kind === SOURCE.kind ? SOURCE : OWN_SOURCE;
    return {
      ...decision,
      messages: [...messages, { id, role: "user", content: [{ type: "text", text }], source }],
    };
  });
}

/** The newest snapshot that the model still reads, and the newest short message after it. */
function lastInView(session: DshSession): { snapshot?: Message; short?: Message } {
  const inView = new Set(session.surface?.nodes);
  let short: Message | undefined;
  for (const { type, seq, data } of eventsOf(session).toReversed()) {
    if (type !== "user/message" || !inView.has(seq)) continue;
    if (isSnapshot(data as Message)) return { snapshot: data as Message, short };
    const { source } = data as Message;
    if (source.plugin === SOURCE.plugin || source.kind === OWN_SOURCE.kind) short ??= data as Message;
  }
  return { short };
}

function isSnapshot({ source }: Message): boolean {
  return source.kind === "runtime-context" || source.plugin === "@deepseek-ai/dsh-system-prompt";
}

function noticeIn(snapshot: Message | undefined): string {
  return snapshot?.source.sections?.find(({ name }) => name === SECTION)?.text ?? "";
}

function otherSectionsOf(snapshot: Message | undefined): string | undefined {
  return JSON.stringify(snapshot?.source.sections?.filter(({ name }) => name !== SECTION).map(({ text }) => text));
}
