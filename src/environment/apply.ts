import { CALL_VARIABLES } from "../session/identity.ts";
import type { Guard } from "../session/store/guard-record.ts";
import { debug } from "../system/debug.ts";
import { tell } from "../system/stdio.ts";
import { printable } from "../system/text.ts";
import { Cache, cacheKeyOf } from "./cache.ts";
import { type DirectoryContext, isBorrowed } from "./context.ts";
import { staleGitVariables } from "./git-variables.ts";
import { rebasedPaths } from "./other-checkouts.ts";
import type { EnvironmentPlan, SourcePlan } from "./plan.ts";
import { claimProblemMessage, fallbackLayer } from "./problems.ts";
import {
  type Applied,
  changesToApply,
  changesToRemove,
  difference,
  type Environment,
  type LoadResult,
  type VariableChanges,
  withChanges,
} from "./source.ts";
import { venv } from "./venv.ts";

// Carries out a plan: takes the inherited layers off the environment, and loads the directory's own. A layer is what
// one source (direnv, mise or a venv) has changed in an environment.

/** The longest variable that Linux takes. */
const VARIABLE_LIMIT = 130_000;
/** macOS takes 1 MiB of arguments and variables together, and a login shell gets each value twice. */
const TOTAL_LIMIT = 400_000;

/** The command that gets the environment. */
export interface Recipient {
  /** The id of the command's session. */
  id: string;
  guard: Guard | null;
  /** The sandbox command to put before a program. Empty if none is needed, or this process is confined itself. */
  prefix: string[];
  /** What cdsh itself sets for the command, such as a guard's TMPDIR. */
  variables: VariableChanges;
}

/**
 * Returns the variables to start the command with. Call it once this process is confined as the command will be.
 * `restores` adds the variables by which the shell sets the environment again after a start-up file (restore.ts).
 */
export async function environmentVariables(
  plan: EnvironmentPlan,
  recipient: Recipient,
  { restores } = { restores: false },
): Promise<VariableChanges> {
  const applied = await applyPlan(plan, recipient);
  const changes = difference(applied.inherited, applied.loaded);
  if (!restores) return changes;
  const { restoringVariables } = await import("./restore.ts");
  return { ...changes, ...restoringVariables(applied, Object.keys(recipient.variables)) };
}

async function applyPlan(
  { context, steps, follows, pointsElsewhere }: EnvironmentPlan,
  recipient: Recipient,
): Promise<Applied> {
  const inherited = withoutPerCallVariables(withChanges(process.env, recipient.variables));
  const withoutLayersOf = (some: SourcePlan[]): Environment =>
    some.reduceRight(
      (rest, step) => (step.inherited ? withChanges(rest, changesToRemove(rest, step.inherited)) : rest),
      inherited,
    );
  const bare = withoutLayersOf(steps);
  const changing = steps.filter(({ isCurrent }) => !isCurrent);
  let loaded = changing.length === steps.length ? bare : withoutLayersOf(changing);
  if (pointsElsewhere)
    loaded = withChanges(loaded, { ...staleGitVariables(context), ...(follows && rebasedPaths(context, loaded)) });

  const venvBeforeLoading = loaded.VIRTUAL_ENV;
  const cache = new Cache(recipient.id, recipient.guard);
  for (const step of changing) {
    // A venv that direnv or mise has chosen outranks the nearest one.
    if (step.source === venv && loaded.VIRTUAL_ENV !== venvBeforeLoading) continue;
    loaded = withChanges(loaded, withinLimits(await changesOf(context, step, loaded, recipient, cache), step, cache));
  }
  return { inherited, bare, loaded };
}

/**
 * Says whether a hook needs to rewrite a command to give it its environment. A blocked file with no fallback needs no
 * rewrite, and gives only a warning in `remarks`. `resetsPath` means that the command's shell reads a profile, which
 * can undo the PATH that the host has inherited.
 */
export function previewPlan(
  { context, steps, pointsElsewhere }: EnvironmentPlan,
  id: string,
  { resetsPath }: { resetsPath: boolean },
): { isNeeded: boolean; remarks: string[] } {
  const needed = { isNeeded: true, remarks: [] };
  if (resetsPath && steps.some(({ files, inherited }) => files.length > 0 && inherited?.path.length)) return needed;
  const changing = steps.filter(({ isCurrent }) => !isCurrent);
  const [step] = changing;
  if (pointsElsewhere || changing.length > 1) return needed;
  if (step === undefined) return { isNeeded: false, remarks: [] };
  const cache = new Cache(id, null);
  const problem = step.inherited ? null : step.source.blocked?.(step.files, context);
  if (!problem || fallbackLayer(context, step, cache, problem)) return needed;
  const hasOtherFiles = step.source.find(context, step.files).length > 0;
  if (hasOtherFiles) return needed;
  const line = claimProblemMessage(cache, step.files, problem, null);
  return { isNeeded: false, remarks: line ? [line] : [] };
}

/** Loads one source, from the cache if possible. On failure, warns and uses the fallback layer or the other files. */
async function changesOf(
  context: DirectoryContext,
  step: SourcePlan,
  environment: Environment,
  recipient: Recipient,
  cache: Cache,
  skipped: string[] = [],
): Promise<VariableChanges> {
  const { source, files, program } = step;
  // With no project files, mise must still run after its inherited layer is removed, to restore the global tools.
  if (files.length === 0 && !(source.readsDirectory && step.inherited)) return {};
  const rebased = (changes: VariableChanges): VariableChanges => ({ ...changes, ...rebasedPaths(context, changes) });
  const key = cacheKeyOf(
    files,
    source.readsDirectory && context.directory,
    context.main,
    program,
    recipient.guard,
    environment,
  );
  const evaluation = { prefix: recipient.prefix, inside: recipient.variables.CDSH_INSIDE ?? undefined, cache, key };
  const isProgramMissing = source.program && !program;
  const cached: Partial<LoadResult> | null = isProgramMissing ? {} : cache.result(key);
  const { changes, problem } =
    cached ?? (await (await import("./evaluate.ts")).evaluate(context, step, environment, evaluation));
  if (problem) debug?.("environment", `${problem.cause}. ${problem.remedy ?? ""}`);
  else debug?.("environment", `${files.join(", ") || source.program}: ${cached ? "from the cache" : "evaluated"}`);
  if (changes) return files.some((file) => isBorrowed(context, file)) ? rebased(changes) : changes;

  const layer = fallbackLayer(context, step, cache, problem);
  const line = problem && claimProblemMessage(cache, files, problem, layer);
  if (line) tell(line);
  if (layer) return rebased(changesToApply(environment, layer));
  if (!problem?.file || !files.includes(problem.file)) return {};
  // The other files may load without the one at fault.
  const faulty = [...skipped, problem.file];
  return changesOf(context, { ...step, files: source.find(context, faulty) }, environment, recipient, cache, faulty);
}

/** Drops the largest variables until the rest fit. One that is too long would stop every command, even a `cd` away. */
function withinLimits(changes: VariableChanges, { files }: SourcePlan, cache: Cache): VariableChanges {
  const sizeOf = (name: string): number => name.length + Buffer.byteLength(changes[name] ?? "");
  const names = Object.keys(changes);
  if (names.reduce((sum, name) => sum + sizeOf(name), 0) <= VARIABLE_LIMIT) return changes;
  // DIRENV_DIFF and the like repeat every value, and the command can do without them.
  const smallestFirst = names.filter((name) => !/^(DIRENV|__MISE)_/.test(name)).sort((a, b) => sizeOf(a) - sizeOf(b));
  let total = 0;
  const fitting = smallestFirst.filter((name) => {
    total += sizeOf(name);
    return sizeOf(name) <= VARIABLE_LIMIT && total <= TOTAL_LIMIT;
  });
  const omittedNames = smallestFirst.slice(fitting.length).map(printable).join(", ");
  const cause = `${omittedNames} from ${printable(files[0] ?? "")} is too large to pass to a program`;
  const line = omittedNames && claimProblemMessage(cache, [`${files[0]}/size`, ...files], { cause }, null);
  if (line) tell(line);
  return Object.fromEntries(fitting.map((name) => [name, changes[name] ?? null]));
}

/** Variables that differ from call to call are hidden from the files, so that a cached result cannot depend on them. */
function withoutPerCallVariables(environment: Environment): Environment {
  const perCall = ["PWD", "OLDPWD", "SHLVL", "_", ...CALL_VARIABLES];
  const rest: Environment = {};
  for (const name in environment)
    if (!perCall.includes(name) && !name.includes("CDSH_")) rest[name] = environment[name];
  return rest;
}
