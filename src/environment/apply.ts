import type { Guard } from "../session/guard-record.ts";
import { CALL_VARIABLES } from "../session/identity.ts";
import { tell } from "../system/stdio.ts";
import { printable } from "../system/text.ts";
import { Cache, keyOf } from "./cache.ts";
import { gitVariablesDropped } from "./git-variables.ts";
import { pathsBroughtHere } from "./other-checkouts.ts";
import type { Plan, Step } from "./plan.ts";
import { earlierLayer, isUntold, untoldLine } from "./problems.ts";
import { isBorrowed, type Site } from "./site.ts";
import { type Changes, changed, difference, type Environment, type Loaded, puttingOn, takingOff } from "./source.ts";
import { venv } from "./venv.ts";

/** Linux takes no longer variable. */
const VARIABLE_LIMIT = 130_000;
/** macOS takes 1 MiB of arguments and variables together, and a login shell gets each value twice. */
const TOTAL_LIMIT = 400_000;

/** The command that gets the environment. */
export interface Recipient {
  /** Its session's. */
  id: string;
  guard: Guard | null;
  /** Words before a program that confine it, where this process is not confined itself. */
  prefix: string[];
  /** What cdsh itself sets for the command, such as a guard's TMPDIR. */
  variables: Changes;
}

export interface Applied {
  inherited: Environment;
  /** Without any directory's part. */
  bare: Environment;
  loaded: Environment;
}

/**
 * The variables to start the command with. Call it once this process is confined as the command will be. With
 * `restores`, the script sets them again after a start-up file.
 */
export async function environmentVariables(plan: Plan, recipient: Recipient, restores = false): Promise<Changes> {
  const applied = await applyPlan(plan, recipient);
  const changes = difference(applied.inherited, applied.loaded);
  if (!restores) return changes;
  return {
    ...changes,
    ...(await import("./restore.ts")).restoringVariables(applied, Object.keys(recipient.variables)),
  };
}

async function applyPlan({ site, steps, follows, leadsAway }: Plan, recipient: Recipient): Promise<Applied> {
  const inherited = withoutPassing(changed(process.env, recipient.variables));
  const without = (some: Step[]): Environment =>
    some.reduceRight(
      (rest, step) => (step.inherited ? changed(rest, takingOff(rest, step.inherited)) : rest),
      inherited,
    );
  const bare = without(steps);
  const changing = steps.filter(({ isKept }) => !isKept);
  let loaded = changing.length === steps.length ? bare : without(changing);
  if (leadsAway)
    loaded = changed(loaded, { ...gitVariablesDropped(site), ...(follows && pathsBroughtHere(site, loaded)) });

  const { VIRTUAL_ENV } = loaded;
  const cache = new Cache(recipient.id, recipient.guard !== null && !recipient.guard.isFence);
  for (const step of changing) {
    // A venv that direnv or mise has chosen outranks the nearest one.
    if (step.source === venv && loaded.VIRTUAL_ENV !== VIRTUAL_ENV) continue;
    loaded = changed(loaded, withinLimits(await changesOf(site, step, loaded, recipient, cache), step, cache));
  }
  return { inherited, bare, loaded };
}

/**
 * For a hook, which has to add words to a command to give it an environment: whether there is anything to do. A file
 * that is blocked, with nothing to take its place, is only told of. With `resetsPath`, the command's shell
 * reads a profile, which can undo what the host has inherited.
 */
export function previewPlan(
  { site, steps, leadsAway }: Plan,
  id: string,
  resetsPath = false,
): { isNeeded: boolean; remarks: string[] } {
  if (resetsPath && steps.some(({ files, inherited }) => files.length > 0 && inherited?.path.length))
    return { isNeeded: true, remarks: [] };
  const changing = steps.filter(({ isKept }) => !isKept);
  const [step] = changing;
  if (leadsAway || changing.length > 1 || step === undefined)
    return { isNeeded: leadsAway || step !== undefined, remarks: [] };
  const cache = new Cache(id, false);
  const problem = step.inherited ? null : step.source.blocked?.(step.files, site);
  if (!problem || earlierLayer(site, step, cache, problem) || step.source.find(site, step.files).length > 0)
    return { isNeeded: true, remarks: [] };
  const line = untoldLine(cache, step.files, problem, false);
  return { isNeeded: false, remarks: line ? [line] : [] };
}

async function changesOf(
  site: Site,
  step: Step,
  environment: Environment,
  recipient: Recipient,
  cache: Cache,
  skipped: string[] = [],
): Promise<Changes> {
  const { source, files, program } = step;
  // Away from every project, mise still has the user's global tools to give back.
  if (files.length === 0 && !(source.readsDirectory && step.inherited)) return {};
  const here = (changes: Changes): Changes => ({ ...changes, ...pathsBroughtHere(site, changes) });
  const key = keyOf(files, source.readsDirectory && site.directory, site.main, program, recipient.guard, environment);
  const evaluation = { prefix: recipient.prefix, inside: recipient.variables.CDSH_INSIDE ?? undefined, cache, key };
  const { changes, problem, remark }: Partial<Loaded> =
    source.program && !program
      ? {}
      : (cache.result(key) ?? (await (await import("./evaluate.ts")).evaluate(site, step, environment, evaluation)));
  if (remark && isUntold(cache, [`${files[0]}/remark`, ...files], remark)) tell(remark);
  if (changes) return files.some((file) => isBorrowed(site, file)) ? here(changes) : changes;

  const layer = earlierLayer(site, step, cache, problem);
  const rest = problem?.file && files.includes(problem.file) ? [...skipped, problem.file] : null;
  const others = layer || !rest ? [] : source.find(site, rest);
  const line = problem && untoldLine(cache, files, problem, layer !== null);
  if (line) tell(line);
  if (layer) return here(puttingOn(environment, layer));
  return rest ? changesOf(site, { ...step, files: others }, environment, recipient, cache, rest) : {};
}

/** One value that is too long would keep every command from starting, even a `cd` away. */
function withinLimits(changes: Changes, { files }: Step, cache: Cache): Changes {
  const sizeOf = (name: string): number => name.length + Buffer.byteLength(changes[name] ?? "");
  const names = Object.keys(changes);
  if (names.reduce((sum, name) => sum + sizeOf(name), 0) <= VARIABLE_LIMIT) return changes;
  // A tool's record of its changes holds every value again, and the command can do without it.
  const values = names.filter((name) => !/^(DIRENV|__MISE)_/.test(name)).sort((a, b) => sizeOf(a) - sizeOf(b));
  let total = 0;
  const fitting = values.filter((name) => {
    total += sizeOf(name);
    return sizeOf(name) <= VARIABLE_LIMIT && total <= TOTAL_LIMIT;
  });
  const left = values.slice(fitting.length).map(printable).join(", ");
  const cause = `${left} from ${printable(files[0] ?? "")} is too large to pass to a program`;
  const line = left && untoldLine(cache, [`${files[0]}/size`, ...files], { cause }, false);
  if (line) tell(line);
  return Object.fromEntries(fitting.map((name) => [name, changes[name] ?? null]));
}

/** What differs from call to call is kept from the files, so that a result cannot depend on it. */
function withoutPassing(environment: Environment): Environment {
  const passing = ["PWD", "OLDPWD", "SHLVL", "_", ...CALL_VARIABLES];
  const kept: Environment = {};
  for (const name in environment)
    if (!passing.includes(name) && !name.includes("CDSH_")) kept[name] = environment[name];
  return kept;
}
