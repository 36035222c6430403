import { basename, dirname } from "node:path";
import { loadConfig } from "../../session/config.ts";
import { callerDirectory, sessionPosition } from "../../session/directory.ts";
import { findIdentity } from "../../session/identity.ts";
import { DamagedRecord } from "../../session/record.ts";
import { findSession } from "../../session/session.ts";
import type { Unwrap, WrappedCommand } from "../dialects.ts";
import { findHandoff, type Handoff } from "./handoff.ts";

const AGENT_HEAD = /^shopt -u [^\n]*; _bgpids_file=([^\n]*)\n\(\n {2}trap [^\n]* EXIT\n/;
const AGENT_TAIL = "\n)\n__code=$?\nexit $__code";
const USER_TAIL = /\n\}\n__code=\$\?; pwd > [^\n]*; exit \$__code$/;

export interface Wrapper {
  head: string;
  command: string;
  tail: string;
  /** Where the wrapper lists background jobs. */
  jobsFile: string | null;
}

/** Null for the user's own `!` command. A wrapper from another version counts as the command, so the guard holds. */
export function splitWrapper(script: string): Wrapper | null {
  const [head, word] = AGENT_HEAD.exec(script) ?? [];
  if (head === undefined || word === undefined || !script.slice(head.length).endsWith(AGENT_TAIL))
    return USER_TAIL.test(script) ? null : { head: "", command: script, tail: "", jobsFile: null };
  const path = word.replace(
    /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)/g,
    (_, single, double, escaped) => single ?? double?.replace(/\\(.)/g, "$1") ?? escaped,
  );
  const command = script.slice(head.length, -AGENT_TAIL.length);
  return { head, command, tail: AGENT_TAIL, jobsFile: Buffer.from(path, "latin1").toString() };
}

export const unwrap: Unwrap = (script) => {
  if (basename(process.argv0) !== "bash") return null;
  const wrapper = script.startsWith("shopt -u ") ? splitWrapper(script) : null;
  const handoff = wrapper && findHandoff();
  const identity = handoff ? { id: handoff.id, host: "gemini" } : findIdentity();
  if (wrapper === null || identity === null) return "untouched";
  const { head, command, tail, jobsFile } = wrapper;
  const call: WrappedCommand = {
    identity,
    command,
    wrap: (prepared) => head + prepared + tail,
    inSubshell: head !== "",
    ownFiles: () => ({ read: [], write: jobsFile === null ? [] : [dirname(jobsFile)] }),
  };
  // With no hook the file tools would stay behind, so the shell does too.
  return handoff ? { ...call, workdir: workdirOf(handoff, command) } : { ...call, follow: "never" };
};

/** A command runs where Gemini CLI's policy believed that it would, which the hook has seen to. */
function workdirOf({ id, wayOut }: Handoff, command: string): string {
  if (wayOut === Buffer.from(command, "latin1").toString()) return ".";
  const here = callerDirectory();
  try {
    const record = findSession(id)?.record;
    return record && sessionPosition(record, loadConfig()).directory === here ? "." : here;
  } catch (error) {
    if (error instanceof DamagedRecord) return ".";
    throw error;
  }
}
