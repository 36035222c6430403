import type { Config } from "../session/config.ts";
import { clearedNotice, noticeFor } from "../session/notice.ts";
import type { AdapterState } from "../session/record.ts";
import { isAlias, type Session } from "../session/session.ts";
import { statusOf } from "../session/status.ts";
import { readRecord, updateRecord } from "../session/store.ts";

/** What an adapter has kept for this id. An alias has its own. */
export function adapterState(session: Session): AdapterState {
  return (isAlias(session) ? readRecord(session.id) : session.record)?.adapter ?? {};
}

/** Merges fields in; an undefined one is removed. */
export function keepAdapterState(session: Session, fields: AdapterState): void {
  updateRecord(session.id, (record) => ({ ...record, adapter: { ...record.adapter, ...fields } }));
}

/**
 * For hosts where old notices stay in the conversation: the notice if the model has not seen it yet, one line when it
 * has been cleared, and otherwise null. `again` is for a conversation that was compacted or resumed.
 */
export function unseenNotice(session: Session, config: Config, tools: string, again = false): string | null {
  const status = statusOf(session, config);
  const notice = noticeFor(status, tools);
  const seen = adapterState(session).notice ?? "";
  if (notice === seen) return again && notice !== "" ? notice : null;
  try {
    keepAdapterState(session, { notice });
  } catch {
    // With read-only state the notice repeats, which beats losing it.
  }
  return notice || clearedNotice(status);
}
