import { findCheckout } from "../checkout/checkout.ts";
import { debug } from "../system/debug.ts";
import { swallow } from "../system/errors.ts";
import { findProgram } from "../system/files.ts";
import { printable } from "../system/text.ts";
import { contextOf, type DirectoryContext } from "./context.ts";
import { direnv } from "./direnv.ts";
import { staleGitVariables } from "./git-variables.ts";
import { mise } from "./mise.ts";
import { rebasedPaths } from "./other-checkouts.ts";
import { type Environment, type Inherited, type Layer, pathEntries, type Source } from "./source.ts";
import { venv } from "./venv.ts";

// Works out what a directory's environment needs loaded and unloaded. No project's file is evaluated, so hooks may ask.

/** In the order of loading. */
const SOURCES: Source[] = [mise, direnv, venv];

/** What becomes of one source's part of the environment. */
export interface SourcePlan {
  source: Source;
  /** The path of the source's program. Null when it needs none, or the program is not installed. */
  program: string | null;
  files: string[];
  inherited: Inherited | null;
  /** The layer that the host inherited is correct for this directory, and is kept. */
  isCurrent: boolean;
}

export interface EnvironmentPlan {
  context: DirectoryContext;
  steps: SourcePlan[];
  /** The `environment` setting: whether the environment follows the directory. If not, only git's variables change. */
  follows: boolean;
  /** Inherited paths or git's variables lead to another checkout. */
  pointsElsewhere: boolean;
}

/** Null when there is nothing to load, and nothing inherited to remove or correct. */
export async function planEnvironment(
  directory: string,
  workspace: string,
  follows: boolean,
): Promise<EnvironmentPlan | null> {
  const context = contextOf(directory, workspace);
  const steps = follows ? await planSources(context) : [];
  const corrections = { ...staleGitVariables(context), ...(follows && rebasedPaths(context, process.env)) };
  const pointsElsewhere = Object.keys(corrections).length > 0;
  return steps.length > 0 || pointsElsewhere ? { context, steps, follows, pointsElsewhere } : null;
}

async function planSources(context: DirectoryContext): Promise<SourcePlan[]> {
  const steps: SourcePlan[] = [];
  for (const source of SOURCES) {
    // A venv that direnv or mise has chosen outranks the nearest one.
    const venvOwner = source === venv ? steps.find(({ inherited }) => inherited?.variables.VIRTUAL_ENV) : undefined;
    if (venvOwner?.isCurrent) continue;
    const environment = venvOwner?.inherited?.before ?? process.env;
    const inherited = environment[source.mark] ? await inheritedFrom(source, environment, context) : null;
    const program = source.program ? programOf(source.program) : null;
    const isProgramMissing = source.program && !program;
    if (isProgramMissing && inherited === null) continue;
    const files = source.find(context);
    if (files.length === 0 && inherited === null) continue;
    // direnv has loaded on top of mise, so it cannot stay while mise's part changes.
    const isBaseUnchanged = source === venv || steps.every((step) => step.isCurrent);
    const isCurrent = isBaseUnchanged && inherited?.isFrom(files) === true && isFirstOnPath(inherited);
    const name = source.program ?? "venv";
    debug?.("environment", `${name}: ${isCurrent ? "as inherited" : `to load: ${files.join(", ") || "nothing"}`}`);
    steps.push({ source, program, files, inherited, isCurrent });
  }
  return steps;
}

/** Whether the layer's folders still precede /usr/bin on PATH. A login profile may drop or, on macOS, reorder them. */
function isFirstOnPath({ path }: Layer): boolean {
  const entries = pathEntries(process.env.PATH);
  const system = entries.indexOf("/usr/bin");
  return path.every((entry) => entries.includes(entry) && (system < 0 || entries.indexOf(entry) <= system));
}

/** For `doctor`: the files of a directory whose program is not installed. */
export function unusableFiles(directory: string): { program: string; file: string }[] {
  const context = contextOf(directory, directory);
  return SOURCES.flatMap(({ program, find }) => {
    if (!program || programOf(program)) return [];
    const [file] = find(context);
    return file ? { program, file } : [];
  });
}

/** With `environment = false`, the warning for a move out of the checkout that the inherited environment is from. */
export function staleEnvironment(from: string, to: string): string | null {
  const newRoot = findCheckout(to)?.root;
  if (newRoot === undefined || newRoot === findCheckout(from)?.root) return null;
  const { VIRTUAL_ENV, CONDA_PREFIX, DIRENV_FILE, MISE_PROJECT_ROOT } = process.env;
  const stalePath = [VIRTUAL_ENV, CONDA_PREFIX, DIRENV_FILE, MISE_PROJECT_ROOT].find((path) => {
    const owner = path?.startsWith("/") ? findCheckout(path)?.root : undefined;
    return owner !== undefined && owner !== newRoot;
  });
  const [name] = Object.keys(rebasedPaths(contextOf(to, from), process.env));
  if (stalePath === undefined && name === undefined) return null;
  const subject = stalePath === undefined ? `, by ${printable(name ?? "")}` : `, ${printable(stalePath)}`;
  return `the inherited environment still points at another checkout${subject}. It would follow without \`environment = false\` in cdsh's configuration`;
}

/** Reads a source's inherited layer. Null if its record, such as DIRENV_DIFF, is unreadable: the layer then stays. */
async function inheritedFrom(
  source: Source,
  environment: Environment,
  context: DirectoryContext,
): Promise<Inherited | null> {
  try {
    return await source.inherited(environment, context);
  } catch (error) {
    // Another version of the tool may have written the record, in any shape.
    swallow(error, Error);
    return null;
  }
}

function programOf(name: string): string | null {
  return findProgram(name, process.env.PATH, (path) => path.startsWith("/"));
}
