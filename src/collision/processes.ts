import { basename } from "node:path";
import { type Effect, effectsOfKind } from "../script/effects.ts";
import { agentProcesses, ancestryOf, ProcessOwners } from "../session/activity/agent-processes.ts";
import { isLiveId, isRelated } from "../session/activity/presence.ts";
import { ENTRIES } from "../system/entries.ts";
import { errorCode } from "../system/errors.ts";
import { processTable } from "../system/processes.ts";
import { runSystemProgram } from "../system/system-programs.ts";
import { quotedCommand, toText } from "../system/text.ts";
import type { CheckedCall, Collision } from "./collision.ts";
import { abridgedList, sessionName } from "./others.ts";

// A kill that would end a process which this session did not start. The check itself disturbs no process.

type Kill = Effect & { kind: "kill" };

/** Only so many of a command's kills by name or port are looked into, since each search starts a few programs. */
const SEARCH_LIMIT = 20;
const MAX_IDS_SHOWN = 10;
const MAX_WORD_LENGTH = 30;

export function foreignProcesses({ record, effects, directory, text }: CheckedCall): Collision[] {
  const owners = new ProcessOwners();
  const ancestors = ancestryOf(process.pid);
  /**
   * Says whose a process is, or null if the kill is harmless. A kill by id that reaches the user's process is taken
   * to be meant.
   */
  const describeForeignOwner = (pid: number, isById: boolean): string | null => {
    const session = owners.sessionOf(pid);
    const hostedSession = owners.hostOf(pid);
    if (ancestors.includes(pid))
      return hostedSession === undefined && hasCommandInArguments(pid, text) ? null : "what this session runs in";
    if (session && isRelated(record, session)) return null;
    if (hostedSession !== undefined) return `the host of the session ${sessionName(hostedSession)}`;
    if (session === null) return isById ? null : "not an agent's";
    return `the ${isLiveId(session) ? "" : "ended "}session ${sessionName(session)}`;
  };
  const allKills = effectsOfKind(effects, "kill");
  const uncheckedKills = new Set(allKills.filter(({ search }) => search.length > 0).slice(SEARCH_LIMIT));
  const kills = allKills.filter((kill) => !uncheckedKills.has(kill));
  const targets = kills.flatMap((kill) => {
    // Ids that `cat` reads from a file count as given by id.
    const searchProgram = kill.search[0]?.[0];
    const isById = searchProgram === undefined || searchProgram === "cat";
    return victimsOf(kill, directory).map((pid) => ({ kill, pid, owner: describeForeignOwner(pid, isById) }));
  });
  const victims = [...new Map(targets.map((each) => [each.pid, each])).values()];
  const foreign = victims.filter(({ owner }) => owner !== null);
  if (foreign[0] === undefined) return [];

  const ownTargets = victims.filter(({ owner, pid }) => owner === null && !ancestors.includes(pid));
  const own = ownTargets.length > 0 ? ownTargets : agentProcesses().filter(({ session }) => isRelated(record, session));
  const ownDescriptions = own.map(({ pid }) => describeProcess(pid));
  const wayOut =
    own.length > 0
      ? `This session's own: ${abridgedList(ownDescriptions, MAX_IDS_SHOWN)}. Kill those by id.`
      : "This session has none running. `cdsh ps` lists what agents started.";
  const description = abridgedList(foreign.map(({ pid, owner }) => `${describeProcess(pid)} (${owner})`));
  const message = `\`${foreign[0].kill.program}\` would end what this session did not start: ${description}. ${wayOut}`;
  // The keys name programs and not ids, so that a server's new workers do not stop the repeated call.
  return [{ message, harmKeys: foreign.map(({ pid, owner }) => `${owner}\0${processTable.argumentsOf(pid)[0]}`) }];
}

/** A process's id and two words of its command line. The rest may hold a secret. */
export function describeProcess(pid: number): string {
  const [program = "", ...rest] = processTable.argumentsOf(pid);
  const words = [program, ...rest.filter((word) => !word.startsWith("-")).slice(0, 1)];
  return `${pid} ${quotedCommand(words.map((word) => basename(word).slice(0, MAX_WORD_LENGTH)).join(" "))}`;
}

function victimsOf({ pids, search, asRoot, directory }: Kill, start: string): number[] {
  const output = search.reduce((input, words) => runSystemProgram(words, input, directory ?? start), "");
  const found = output.split(/\s+/).filter((word) => /^[1-9]\d{0,8}$/.test(word));
  // The kernel's own threads have no arguments, and take no signal.
  const wouldBeKilled = (pid: number): boolean =>
    pid !== process.pid && processTable.argumentsOf(pid).length > 0 && !isRecorder(pid) && (asRoot || maySignal(pid));
  return [...pids, ...found.map(Number)].filter(wouldBeKilled);
}

/** cdsh's recorder process may be killed: nothing depends on it, and the next call starts another. */
function isRecorder(pid: number): boolean {
  return processTable.argumentsOf(pid)[1] === ENTRIES.recorder;
}

/** Signal 0 only tests for permission, and is not delivered. */
function maySignal(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) !== "EPERM" && errorCode(error) !== "ESRCH";
  }
}

/** A pattern, as in `pkill -f`, also matches the processes that were started to run the command that holds it. */
function hasCommandInArguments(pid: number, text: string | null): boolean {
  return text !== null && processTable.argumentsOf(pid).some((word) => word.includes(toText(text)));
}
