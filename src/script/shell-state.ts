import type { SyntaxNode } from "unbash";
import { toBytes } from "../system/text.ts";
import { pathFrom } from "./invocation.ts";
import type { Argument, Scope } from "./words.ts";

/** For all the loops, patterns and inner scripts of one command. What comes after that counts as unknown. */
const STEP_LIMIT = 2_000_000;

/** What the text so far tells of a running shell. All strings here hold bytes, and null is what is not known. */
export class ShellState implements Scope {
  directory: string | null;
  parameters: Argument[] = [null];
  matchesDotFiles = false;
  hasExited = false;
  /** Set when a `cd` of this statement names a folder that is not there: whether an earlier command may make it. */
  lastCd: "fails" | "may-fail" | null = null;
  private previous: string | null = null;
  private pushed: { directory: string | null; below: ShellState["pushed"] } | null = null;
  private readonly variables = new Map<string, Argument>();
  private readonly functions = new Map<string, SyntaxNode>();
  private readonly parent: ShellState | undefined;
  private readonly budget: { steps: number };

  constructor(directory: string | null, parent?: ShellState) {
    this.directory = directory;
    this.parent = parent;
    this.budget = parent?.budget ?? { steps: STEP_LIMIT };
  }

  /** A subshell, whose changes do not reach this one. */
  fork(): ShellState {
    const { parameters, matchesDotFiles, previous, pushed } = this;
    return Object.assign(new ShellState(this.directory, this), { parameters, matchesDotFiles, previous, pushed });
  }

  /** Goes through commands that may not run. What they change is then not known. */
  perhaps(walk: (branch: ShellState) => void): ShellState {
    const branch = this.fork();
    walk(branch);
    if (branch.hasExited) return branch;
    if (branch.directory !== this.directory) this.directory = null;
    for (const [name, value] of branch.variables) if (value !== this.variable(name)) this.set(name, null);
    for (const [name, body] of branch.functions) this.define(name, body);
    return branch;
  }

  /** The right side of `||`. In `cd DIR || exit`, what follows runs in DIR or not at all. */
  orElse(walk: (branch: ShellState) => void): void {
    const { hasExited } = this.perhaps(walk);
    if (this.lastCd !== null && (this.lastCd === "may-fail") !== hasExited) this.directory = null;
    this.lastCd = null;
  }

  /** What follows runs whether or not the `cd` has worked. */
  endStatement(): void {
    if (this.lastCd === "may-fail") this.directory = null;
    this.lastCd = null;
  }

  changeDirectory(
    name: "cd" | "pushd" | "popd",
    [operand]: Argument[],
    isFolder: (path: string) => boolean,
    mayBeMade: boolean,
  ): void {
    const { directory, pushed } = this;
    const given = operand === undefined ? (name === "cd" ? this.variable("HOME") : null) : operand;
    const target =
      name === "popd" ? (pushed?.directory ?? null) : given === "-" ? this.previous : pathFrom(directory, given);
    if (target !== null && !isFolder(target)) this.lastCd = mayBeMade ? "may-fail" : "fails";
    if (this.lastCd === "fails") return;
    if (name !== "cd") this.pushed = name === "pushd" ? { directory, below: pushed } : (pushed?.below ?? null);
    [this.previous, this.directory] = [directory, target];
  }

  /** One that cdsh's own environment lacks may still be set by a start-up file, so it is not taken for empty. */
  variable(name: string): Argument {
    if (name === "PWD" || name === "OLDPWD") return name === "PWD" ? this.directory : this.previous;
    const inherited = process.env[name];
    const value = this.assigned(name);
    return value !== undefined ? value : typeof inherited === "string" ? toBytes(inherited) : null;
  }

  /** Undefined unless the script has set it. */
  assigned(name: string): Argument | undefined {
    return this.variables.has(name) ? this.variables.get(name) : this.parent?.assigned(name);
  }

  set(name: string, value: Argument): void {
    this.variables.set(name, value);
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

  spend(steps: number): boolean {
    if (steps > this.budget.steps) return false;
    this.budget.steps -= steps;
    return true;
  }
}
