import type { HostCommand } from "../adapter/host-command.ts";
import { mayHoldCd } from "../script/may-hold-cd.ts";
import type { Start } from "../script/visits.ts";
import type { Config } from "../session/config.ts";
import { BrokenDirectory, ownWorkdir, startDirectory } from "../session/directory.ts";
import { DamagedRecord } from "../session/record.ts";
import { type Opening, openSession, type Session } from "../session/session.ts";

/** One call of the shell by a session. */
export interface Call {
  identity: Opening;
  config: Config;
  workdir: string | undefined;
  /** The text of `-c`, one character a byte. */
  script: string | null;
  isZsh: boolean;
  readsProfile: boolean;
  /** Set when `script` is the agent's part of a host's wrapper. */
  wrapped: HostCommand | null;
}

export async function startCall(call: Call): Promise<Start> {
  let session: Session | null = null;
  try {
    session = openSession(call.identity);
    const workdir = ownWorkdir(session.record, call.workdir);
    const directory = startDirectory(session.record, call.config, workdir);
    return { session, directory, reason: workdir === undefined || workdir === "." ? "session" : "workdir" };
  } catch (error) {
    if (!(error instanceof BrokenDirectory || error instanceof DamagedRecord)) throw error;
    const { recoveryStart } = await import("./recovery.ts");
    const start = recoveryStart(call, session);
    if (start === null) throw error;
    return start;
  }
}

export function mayNeedRewriting({ script, config, wrapped }: Call): boolean {
  const follow = wrapped?.follow ?? config.follow;
  return follow === "always" || mayHoldCd(script ?? "");
}
