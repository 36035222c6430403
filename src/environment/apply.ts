import type { Guard } from "../session/guard-record.ts";
import { CALL_VARIABLES } from "../session/identity.ts";
import { hashedName, sessionFolder, temporaryFolder } from "../session/locations.ts";
import { makePrivateDirectory, writeAtomically } from "../system/atomic.ts";
import { stat } from "../system/files.ts";
import { tell } from "../system/stdio.ts";
import { readCache, stampOf } from "./cache.ts";
import { type Plan, SOURCES } from "./plan.ts";
import { restoringCode } from "./restore.ts";
import type { Changes, Environment } from "./source.ts";
import { difference } from "./source.ts";

export interface Caller {
  id: string;
  guard: Guard | null;
  /** Words before a program that confine it, where this process is not confined itself. */
  prefix: string[];
  /** What cdsh itself sets for the command, such as a guard's TMPDIR. */
  variables: Changes;
}

export interface Applied {
  inherited: Environment;
  /** Without what belongs to another directory. */
  bare: Environment;
  loaded: Environment;
}

/** The variables that give a command its directory's environment. Those that are set for it already outrank them. */
export async function environmentVariables(plan: Plan, caller: Caller, hasWords: boolean): Promise<Changes> {
  const applied = await applyPlan(plan, caller);
  const changes = difference(applied.inherited, applied.loaded);
  if (!hasWords) return changes;
  const code = restoringCode(applied, Object.keys(caller.variables));
  return { ...changes, CDSH_ENVIRONMENT: `unset CDSH_ENVIRONMENT\n${code}` };
}

/** Call it once this process is confined as the command will be. */
async function applyPlan({ place, found }: Plan, { id, guard, prefix, variables }: Caller): Promise<Applied> {
  const inherited = withoutPassing(changed(process.env, variables));
  let bare = inherited;
  for (const source of SOURCES.toReversed()) {
    if (source.inheritedFrom(bare) === null) continue;
    try {
      bare = changed(bare, await source.unload(bare, place));
    } catch {
      tell(`the environment inherited from ${source.program} cannot be read, so it stays`);
    }
  }

  // A guarded command can write its cache, so no call with more freedom reads that one.
  const folder = `${guard ? temporaryFolder(sessionFolder(id)) : sessionFolder(id)}/environment`;
  let loaded = bare;
  for (const each of found) {
    // A venv that direnv or mise has chosen outranks the nearest one.
    if (each.program === null && loaded.VIRTUAL_ENV !== bare.VIRTUAL_ENV) continue;
    const key = hashOf([each.files, each.program, guard, loaded]);
    const { changes, problem } =
      readCache(folder, key) ??
      (await (
        await import("./evaluate.ts")
      ).evaluate(each, place, loaded, { prefix, inside: variables.CDSH_INSIDE ?? undefined, folder, key }));
    if (problem) tellOnce(problem, folder, hashOf([id, problem, each.files.map(stampOf)]));
    loaded = changed(loaded, changes);
  }
  return { inherited, bare, loaded };
}

function changed(environment: Environment, changes: Changes): Environment {
  const result = { ...environment };
  for (const name in changes) {
    if (changes[name] === null) delete result[name];
    else result[name] = changes[name];
  }
  return result;
}

/** What differs from call to call is kept from the files, so that a result cannot depend on it. */
function withoutPassing(environment: Environment): Environment {
  const passing = ["PWD", "OLDPWD", "SHLVL", "_", ...CALL_VARIABLES];
  const kept: Environment = {};
  for (const name in environment)
    if (!passing.includes(name) && !name.includes("CDSH_")) kept[name] = environment[name];
  return kept;
}

/** In a host's sandbox only its temporary folder can be written. The mark is empty, so it may lie there. */
function tellOnce(problem: string, folder: string, key: string): void {
  const marks = [`${folder}/told-${key}`, `${process.env.TMPDIR || "/tmp"}/.cdsh-told-${key}`];
  if (marks.some(stat)) return;
  tell(problem);
  marks.some((mark, index) => {
    try {
      if (index === 0) makePrivateDirectory(folder);
      writeAtomically(mark, "");
      return true;
    } catch {
      return false;
    }
  });
}

function hashOf(value: unknown): string {
  return hashedName(JSON.stringify(value));
}
