import type { SyntaxNode } from "unbash";
import { toBytes } from "../system/text.ts";
import { pathFrom } from "./invocation.ts";
import type { Argument, ExpansionScope, ShellArray } from "./words.ts";

/** The work allowed for all the loops, patterns and inner scripts of one command. The rest counts as unknown. */
const STEP_LIMIT = 2_000_000;
/** The most earlier values of a variable that are remembered, so that a long loop stays quick to read. */
const CHOICE_LIMIT = 8;
/** Stands for a variable after `unset`. No real value can hold this byte. */
const REMOVED = "\0";
/** Stands for the path of a new file or folder that `mktemp` has made. */
export const TEMPORARY = "\0mktemp";
/** Variables that the shell sets itself, whatever it inherits. */
const SET_BY_SHELL =
  /^(_|BASH\w*|ZSH\w*|E?UID|HOST(NAME)?|LINENO|OSTYPE|PPID|S?RANDOM|REPLY|SECONDS|EPOCH\w+|OPT(ARG|IND))$/;

/** What a variable holds. */
export type Value = Argument | ShellArray;

/** What the text so far tells of a running shell. All strings here hold bytes, and null is what is not known. */
export class ShellState implements ExpansionScope {
  directory: string | null;
  parameters: Argument[] = [null];
  matchesDotFiles = false;
  hasExited = false;
  /** Set when a `cd` of this statement names a missing folder. It is `may-fail` if an earlier command may make that. */
  lastCd: "fails" | "may-fail" | null = null;
  private previousDirectory: string | null = null;
  private pushed: { directory: string | null; below: ShellState["pushed"] } | null = null;
  private readonly variables = new Map<string, Value>();
  /** Within `afterAnd`, what each variable held before its first change. */
  private earlierValues: Map<string, Value | undefined> | null = null;
  private readonly functions = new Map<string, SyntaxNode>();
  private readonly parent: ShellState | undefined;
  private readonly budget: { steps: number };
  /**
   * Tracks unset variables, and is shared with every subshell. `means` is the value assumed for one. `lastRead` is the
   * last one that the current command has read. `origins` maps a variable to the unset one that its value came from.
   */
  readonly unset: { means: "unknown" | "empty"; lastRead: string | null; origins: Map<string, string | null> };

  constructor(directory: string | null, parent?: ShellState, unsetMeans: "unknown" | "empty" = "unknown") {
    this.directory = directory;
    this.parent = parent;
    this.budget = parent?.budget ?? { steps: STEP_LIMIT };
    this.unset = parent?.unset ?? { means: unsetMeans, lastRead: null, origins: new Map() };
  }

  /** A subshell, whose changes do not reach this one. */
  fork(): ShellState {
    const { parameters, matchesDotFiles, previousDirectory, pushed } = this;
    const subshell = new ShellState(this.directory, this);
    return Object.assign(subshell, { parameters, matchesDotFiles, previousDirectory, pushed });
  }

  /** Walks commands that may not run, in a fork that it returns. Whatever they change becomes unknown here. */
  maybeRun(walk: (branch: ShellState) => void): ShellState {
    const branch = this.fork();
    walk(branch);
    if (branch.hasExited) return branch;
    if (branch.directory !== this.directory) this.directory = null;
    for (const [name, value] of branch.variables) if (value !== this.lookUp(name)) this.set(name, null);
    for (const [name, body] of branch.functions) this.define(name, body);
    return branch;
  }

  /** Walks the commands after a `&&`. They count as run, but afterwards a variable may still hold its earlier value. */
  afterAnd(walk: () => void): void {
    const outer = this.earlierValues;
    const earlierValues = new Map<string, Value | undefined>();
    this.earlierValues = earlierValues;
    walk();
    this.earlierValues = outer;
    for (const [name, earlier] of earlierValues) {
      if (outer && !outer.has(name)) outer.set(name, earlier);
      this.variables.set(name, eitherValue(earlier, this.lookUp(name) ?? null));
    }
  }

  /** The right side of `||`. In `cd DIR || exit`, what follows runs in DIR or not at all. */
  orElse(walk: (branch: ShellState) => void): void {
    const { hasExited } = this.maybeRun(walk);
    if (this.lastCd === "may-fail" && !hasExited) this.directory = null;
    // If the script goes on past this exit, the `cd` has worked after all, and the walk has not followed it.
    if (this.lastCd === "fails" && hasExited) this.directory = null;
    this.lastCd = null;
  }

  /** What follows runs whether or not the `cd` has worked. */
  endStatement(): void {
    if (this.lastCd === "may-fail") this.directory = null;
    this.lastCd = null;
  }

  changeDirectory(
    name: string,
    [operand]: Argument[],
    { isFolder, mayBeMade }: { isFolder(path: string): boolean; mayBeMade: boolean },
  ): void {
    const { directory, pushed } = this;
    const target = this.targetOf(name, operand);
    if (target !== null && !isFolder(target)) this.lastCd = mayBeMade ? "may-fail" : "fails";
    if (this.lastCd === "fails") return;
    if (name === "pushd") this.pushed = { directory, below: pushed };
    if (name === "popd") this.pushed = pushed?.below ?? null;
    this.previousDirectory = directory;
    this.directory = target;
    this.unset.origins.set("PWD", this.unset.lastRead);
  }

  private targetOf(name: string, operand: Argument | undefined): string | null {
    if (name === "popd") return this.pushed?.directory ?? null;
    if (operand === undefined) return name === "pushd" ? null : pathFrom(this.directory, this.variable("HOME"));
    return operand === "-" ? this.previousDirectory : pathFrom(this.directory, operand);
  }

  /** A variable's value. One that cdsh's environment lacks is not known to be empty: a start-up file may set it. */
  variable(name: string): Argument {
    if (name === "PWD") return this.directory;
    if (name === "OLDPWD") return this.previousDirectory;
    const value = this.lookUp(name);
    this.unset.lastRead = this.unset.origins.get(name) ?? this.unset.lastRead;
    if (value === TEMPORARY) return null;
    if (typeof value === "object") return value?.assumed ?? null;
    if (value !== undefined && value !== REMOVED) return value;
    if (SET_BY_SHELL.test(name)) return null;
    const inherited = value === REMOVED ? undefined : process.env[name];
    if (typeof inherited === "string") return toBytes(inherited);
    this.unset.lastRead = name;
    return this.unset.means === "empty" ? "" : null;
  }

  /** Undefined unless the script has set or removed it. */
  assigned(name: string): Argument | undefined {
    const value = this.lookUp(name);
    if (typeof value === "object") return value?.assumed ?? null;
    return value === REMOVED || value === TEMPORARY ? null : value;
  }

  arrayNamed(name: string): ShellArray | undefined {
    const value = this.lookUp(name);
    return typeof value === "object" && value !== null ? value : undefined;
  }

  /** Walks a command that may run once for each of an array's elements, with the array cut down to that one. */
  maybeRunForEach(name: string, elements: Argument[], walk: (branch: ShellState) => void): void {
    for (const element of elements)
      this.maybeRun((branch) => {
        branch.variables.set(name, { elements: [element], isOneOf: true, assumed: element });
        walk(branch);
        branch.variables.delete(name);
      });
  }

  /** Walks a `cd` with one value of a variable, since the walk follows only one directory. */
  withAssumedValue(name: string, walk: () => void): void {
    const array = this.arrayNamed(name) ?? null;
    this.variables.set(name, array?.assumed ?? null);
    walk();
    this.variables.set(name, array);
  }

  withVariable(name: string, value: Argument): ShellState {
    const subshell = this.fork();
    subshell.variables.set(name, value);
    return subshell;
  }

  holdsTemporaryPath(name: string): boolean {
    return this.lookUp(name) === TEMPORARY;
  }

  private lookUp(name: string): Value | undefined {
    return this.variables.has(name) ? this.variables.get(name) : this.parent?.lookUp(name);
  }

  remove(name: string): void {
    this.set(name, REMOVED);
  }

  /** After `${NAME:?}` or `${NAME:=word}`, the variable is not empty. */
  require(name: string): void {
    const assigned = this.lookUp(name);
    const value = assigned === undefined ? process.env[name] : assigned;
    if (name !== "PWD" && (!value || value === REMOVED)) this.set(name, null);
  }

  set(name: string, value: Value): void {
    if (this.earlierValues?.has(name) === false) this.earlierValues.set(name, this.lookUp(name));
    this.variables.set(name, value);
    this.unset.origins.set(name, this.unset.lastRead);
  }

  define(name: string, body: SyntaxNode): void {
    this.functions.set(name, body);
  }

  functionNamed(name: string): SyntaxNode | undefined {
    return this.functions.get(name) ?? this.parent?.functionNamed(name);
  }

  withParameters(parameters: Argument[], walk: () => void): void {
    const outer = this.parameters;
    this.parameters = parameters;
    walk();
    this.parameters = outer;
  }

  /** Takes steps from the walk's budget. False, and takes none, if too few are left. */
  spend(steps: number): boolean {
    if (steps > this.budget.steps) return false;
    this.budget.steps -= steps;
    return true;
  }
}

function eitherValue(earlier: Value | undefined, later: Value): Value {
  const [before, after] = [choicesIn(earlier ?? null), choicesIn(later)];
  if (before === null || after === null) return null;
  if (earlier === undefined || earlier === later || later === TEMPORARY || later === REMOVED) return later;
  const assumed = typeof later === "string" ? later : (later?.assumed ?? null);
  return { elements: [...new Set([...before.slice(-CHOICE_LIMIT), ...after])], isOneOf: true, assumed };
}

/** The single values that a variable may hold. Null for an array. An empty one is most often tested before its use. */
function choicesIn(value: Value): Argument[] | null {
  if (typeof value === "object" && value !== null) return value.isOneOf ? value.elements : null;
  return [value === "" || value === TEMPORARY || value === REMOVED ? null : value];
}
