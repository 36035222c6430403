import { basename } from "node:path";
import { type Effect, effectsOfKind } from "../script/effects.ts";
import { agentProcesses, lineOf, ProcessOwners } from "../session/agent-processes.ts";
import { isKin, isLiveId } from "../session/presence.ts";
import { ENTRIES } from "../system/entries.ts";
import { errorCode } from "../system/errors.ts";
import { processTable } from "../system/processes.ts";
import { printable, toText } from "../system/text.ts";
import { askTool } from "../system/tools.ts";
import type { Collision, Judged } from "./collision.ts";
import { listed, sessionName } from "./others.ts";

// A process that this session did not start. Nothing is signalled to find out.

type Kill = Effect & { kind: "kill" };

/** Of one command. Each starts a few programs. */
const SEARCH_LIMIT = 20;
const IDS_SHOWN = 10;
const WORD_SHOWN = 30;

export function foreignProcesses({ record, effects, directory, text }: Judged): Collision[] {
  const owners = new ProcessOwners();
  const above = lineOf(process.pid);
  /** Null for the session's own. A kill by id that reaches the user's is taken to be meant. */
  const ownerOf = (pid: number, isById: boolean): string | null => {
    const [session, hosted] = [owners.sessionOf(pid), owners.hostOf(pid)];
    if (hosted !== undefined && !above.includes(pid) && !(session && isKin(record, session)))
      return `the host of the session ${sessionName(hosted)}`;
    if (above.includes(pid)) return hosted === undefined && carries(pid, text) ? null : "what this session runs in";
    if (session === null) return isById ? null : "not an agent's";
    return isKin(record, session) ? null : `the ${isLiveId(session) ? "" : "ended "}session ${sessionName(session)}`;
  };
  const kills = effectsOfKind(effects, "kill").filter(({ search }, at) => search.length === 0 || at < SEARCH_LIMIT);
  const reached = kills.flatMap((kill) => {
    const isById = (kill.search[0]?.[0] ?? "cat") === "cat";
    return victimsOf(kill, directory).map((pid) => ({ kill, pid, owner: ownerOf(pid, isById) }));
  });
  const victims = [...new Map(reached.map((each) => [each.pid, each])).values()];
  const foreign = victims.filter(({ owner }) => owner !== null);
  if (foreign[0] === undefined) return [];

  const matched = victims.filter(({ owner, pid }) => owner === null && !above.includes(pid));
  const own = matched.length > 0 ? matched : agentProcesses().filter(({ session }) => isKin(record, session));
  const wayOut =
    own.length > 0
      ? `This session's own: ${listed(
          own.map(({ pid }) => describeProcess(pid)),
          IDS_SHOWN,
        )}. Kill those by id.`
      : "This session has none running. `cdsh ps` lists what agents started.";
  const named = listed(foreign.map(({ pid, owner }) => `${describeProcess(pid)} (${owner})`));
  const message = `\`${foreign[0].kill.program}\` would end what this session did not start: ${named}. ${wayOut}`;
  // A server's workers come and go, and are no new fact.
  return [{ message, facts: foreign.map(({ pid, owner }) => `${owner}\0${processTable.argumentsOf(pid)[0]}`) }];
}

/** Its id and two words. The rest of a command line may hold a secret. */
export function describeProcess(pid: number): string {
  const [program = "", ...rest] = processTable.argumentsOf(pid);
  const words = [program, ...rest.filter((word) => !word.startsWith("-")).slice(0, 1)];
  return `${pid} ${printable(JSON.stringify(words.map((word) => basename(word).slice(0, WORD_SHOWN)).join(" ")))}`;
}

function victimsOf({ pids, search, asRoot, directory }: Kill, start: string): number[] {
  const output = search.reduce((input, words) => askTool(words, input, directory ?? start), "");
  const found = output.split(/\s+/).filter((word) => /^[1-9]\d{0,8}$/.test(word));
  // The kernel's own threads have no arguments, and take no signal.
  const isReached = (pid: number): boolean =>
    pid !== process.pid && processTable.argumentsOf(pid).length > 0 && !isRecorder(pid) && (asRoot || maySignal(pid));
  return [...pids, ...found.map(Number)].filter(isReached);
}

/** Nothing depends on one, and the next call starts another. */
function isRecorder(pid: number): boolean {
  return processTable.argumentsOf(pid)[1] === ENTRIES.recorder;
}

/** Signal 0 is only a question. */
function maySignal(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) !== "EPERM" && errorCode(error) !== "ESRCH";
  }
}

/** A pattern matches the very command that holds it, and so whatever was started to carry that. */
function carries(pid: number, text: string | null): boolean {
  return text !== null && processTable.argumentsOf(pid).some((word) => word.includes(toText(text)));
}
