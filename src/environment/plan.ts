import { findCheckout } from "../checkout/checkout.ts";
import { findProgram } from "../system/files.ts";
import { printable } from "../system/text.ts";
import { direnv } from "./direnv.ts";
import { gitVariablesDropped } from "./git-variables.ts";
import { mise } from "./mise.ts";
import { pathsBroughtHere } from "./other-checkouts.ts";
import { type Site, siteOf } from "./site.ts";
import { type Environment, entriesOf, type Inherited, type Layer, type Source } from "./source.ts";
import { venv } from "./venv.ts";

// Nothing here evaluates a project's files, so hooks may call it.

/** In the order of loading. */
const SOURCES: Source[] = [mise, direnv, venv];

/** What becomes of one source's part of the environment. */
export interface Step {
  source: Source;
  /** Null when it needs none, or that is not installed. */
  program: string | null;
  files: string[];
  inherited: Inherited | null;
  /** What the host inherited is right here, and stays. */
  isKept: boolean;
}

export interface Plan {
  site: Site;
  steps: Step[];
  /** False with `environment = false`, which leaves only git's variables to see to. */
  follows: boolean;
  /** Inherited paths or git's variables lead to another checkout. */
  leadsAway: boolean;
}

/** Null when there is nothing to load, and nothing inherited to see to. */
export async function planEnvironment(directory: string, workspace: string, follows: boolean): Promise<Plan | null> {
  const site = siteOf(directory, workspace);
  const steps: Step[] = [];
  for (const source of follows ? SOURCES : []) {
    // A venv that direnv or mise has chosen outranks the nearest one.
    const chooser = source === venv ? steps.find(({ inherited }) => inherited?.variables.VIRTUAL_ENV) : undefined;
    if (chooser?.isKept) continue;
    const environment = chooser?.inherited?.before ?? process.env;
    const inherited = environment[source.mark] ? await inheritedFrom(source, environment, site) : null;
    const program = source.program ? programOf(source.program) : null;
    const files = source.program && !program && !inherited ? [] : source.find(site);
    if (files.length === 0 && inherited === null) continue;
    // direnv has loaded on top of mise, so it cannot stay while mise's part changes.
    const isKept =
      (source === venv || steps.every((step) => step.isKept)) &&
      inherited?.isFrom(files) === true &&
      leadsPath(inherited);
    steps.push({ source, program, files, inherited, isKept });
  }
  const leading = { ...gitVariablesDropped(site), ...(follows && pathsBroughtHere(site, process.env)) };
  const leadsAway = Object.keys(leading).length > 0;
  return steps.length > 0 || leadsAway ? { site, steps, follows, leadsAway } : null;
}

/** A login shell's profile may have dropped the layer's folders from PATH, or put the system's before them, as macOS does. */
function leadsPath({ path }: Layer): boolean {
  const entries = entriesOf(process.env.PATH);
  const system = entries.indexOf("/usr/bin");
  return path.every((entry) => entries.includes(entry) && (system < 0 || entries.indexOf(entry) <= system));
}

/** For `doctor`: the files here whose program is not installed. */
export function unusableFiles(directory: string): { program: string; file: string }[] {
  const site = siteOf(directory, directory);
  return SOURCES.flatMap(({ program, find }) => {
    const [file] = program && !programOf(program) ? find(site) : [];
    return program && file ? { program, file } : [];
  });
}

/** With the setting off: one line when a move leaves behind the checkout that the inherited environment is from. */
export function staleEnvironment(from: string, to: string): string | null {
  const [left, reached] = [findCheckout(from)?.root, findCheckout(to)?.root];
  if (reached === undefined || reached === left) return null;
  const { VIRTUAL_ENV, CONDA_PREFIX, DIRENV_FILE, MISE_PROJECT_ROOT } = process.env;
  const own = [VIRTUAL_ENV, CONDA_PREFIX, DIRENV_FILE, MISE_PROJECT_ROOT].find((path) => {
    const owner = path?.startsWith("/") ? findCheckout(path)?.root : undefined;
    return owner !== undefined && owner !== reached;
  });
  const [name] = Object.keys(pathsBroughtHere(siteOf(to, from), process.env));
  if (own === undefined && name === undefined) return null;
  const subject = own === undefined ? `, by ${printable(name ?? "")}` : `, ${printable(own)}`;
  return `the inherited environment still points at another checkout${subject}. It would follow without \`environment = false\` in cdsh's configuration`;
}

/** A record that cannot be read leaves its variables as they are. */
async function inheritedFrom(source: Source, environment: Environment, site: Site): Promise<Inherited | null> {
  try {
    return await source.inherited(environment, site);
  } catch {
    return null;
  }
}

function programOf(name: string): string | null {
  return findProgram(name, process.env.PATH, (path) => path.startsWith("/"));
}
