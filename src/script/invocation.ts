import { basename, dirname, resolve } from "node:path";
import { realPath } from "../system/native-files.ts";
import { PATH_LIMIT } from "../system/paths.ts";
import { storedSpelling } from "../system/spelling.ts";
import { type ByteString, toBytes, toText } from "../system/text.ts";
import type { Action, FileAction, NamedPath } from "./effects.ts";
import type { Argument } from "./words.ts";

// What the rule for any program works with: the program's words, its options, and the paths that they name.

/** A run of a program, with its words expanded. All strings here hold bytes. */
export interface Invocation {
  /** The program's file name. */
  name: string;
  args: Argument[];
  directory: string | null;
  /** A variable that the script has set. Null when its value is not known. */
  variable(name: string): Argument | undefined;
  /** Whether the path is a folder, or an earlier command of the script makes it one. */
  isFolder(path: string): boolean;
  /** The recent pipelines whose output may have supplied this program's unknown arguments (captures.ts). */
  captured(): Argument[][][];
  isRunByXargs: boolean;
}

export const UNKNOWN: Action = { kind: "unknown" };
export const UNPROVEN: Action = { kind: "unproven" };
export const UNSETTLED: Action = { kind: "delete-unsettled", ifUnset: null, variable: null };

/** A command line as getopt and git read it. */
export class Options {
  readonly operands: Argument[] = [];
  /** How many operands stand before `--`; null without one. */
  readonly dashesAt: number | null = null;
  private readonly given: [name: string, value: Argument | undefined][] = [];

  /** `valued` names the options that take a value. `position` says where among the operands an option may stand. */
  constructor(args: Argument[], valued = "", position: "anywhere" | "before-operands" = "anywhere") {
    const takesValue = valued.split(" ");
    for (let at = 0; at < args.length; at++) {
      const word = args[at] ?? null;
      const optionsHaveEnded = this.dashesAt !== null || (position === "before-operands" && this.operands.length > 0);
      if (optionsHaveEnded || word === null || word === "-" || !word.startsWith("-")) this.operands.push(word);
      else if (word === "--") this.dashesAt = this.operands.length;
      else if (word.startsWith("--")) {
        const [name = "", joined] = word.split(/=(.*)/s);
        this.given.push([name, joined ?? (takesValue.includes(name) ? (args[++at] ?? null) : undefined)]);
      } else {
        for (let letter = 1; letter < word.length; letter++) {
          const name = `-${word[letter]}`;
          const hasValue = takesValue.includes(name);
          this.given.push([name, hasValue ? word.slice(letter + 1) || (args[++at] ?? null) : undefined]);
          if (hasValue) break;
        }
      }
    }
  }

  /** Whether any of the options in `names`, separated by spaces, is given. */
  has(names: string): boolean {
    return this.values(names).length > 0;
  }

  /** Like `has`, but an abbreviation does not count. */
  hasExactly(names: string): boolean {
    return this.given.some(([name]) => names.split(" ").includes(name));
  }

  /** Whether every option given is one of these, spelled out. */
  hasOnly(names: string): boolean {
    return this.given.every(([name]) => names.split(" ").includes(name));
  }

  /** The value of the last one given. */
  value(names: string): Argument | undefined {
    return this.values(names).at(-1);
  }

  /** One entry for each use of these options: undefined where it has no value. `--har` counts for `--hard`. */
  values(names: string): (Argument | undefined)[] {
    const wanted = names.split(" ");
    const isWanted = (name: string): boolean =>
      wanted.some((full) => full === name || (name.length > 3 && full.startsWith(name)));
    return this.given.filter(([name]) => isWanted(name)).map(([, value]) => value);
  }
}

/** Makes a path absolute, and resolves `.` and `..` by the text alone, as `cd` does. Null if it is not known. */
export function pathFrom(directory: string | null, path: Argument | undefined): string | null {
  if (path === null || path === undefined || path.length > PATH_LIMIT) return null;
  const whole = path.startsWith("/") ? resolve(path) : directory && resolve(directory, path);
  return whole !== null && whole.length <= PATH_LIMIT ? whole : null;
}

/** The file that a program would open by this name. */
export function namedPath(directory: string | null, name: Argument | undefined): NamedPath | null {
  let bytes = pathFrom(directory, name);
  if (bytes === null || !name) return null;
  // The kernel follows a link before a slash, also before `..` and at the end.
  if (name.includes("..") || name.endsWith("/") || name.endsWith("/.")) {
    const given = name.startsWith("/") ? name : `${directory}/${name}`;
    const [folder, last] = /(\/|\/\.\.?)$/.test(given) ? [given, "."] : [dirname(given), basename(given)];
    const real = realPath(toText(folder));
    if (real !== null && !real.includes("\ufffd")) bytes = resolve(toBytes(real), last);
  }
  const text = toText(bytes);
  const path = text.includes("\ufffd") ? text : storedSpelling(text);
  return { path, bytes: path === text ? (bytes as ByteString) : toBytes(path) };
}

export type How = (FileAction & { kind: "write" })["how"];

const STREAMS = /^\/dev\/(null|zero|tty|std(out|err)|fd\/[12]|(tcp|udp)\/.*)$/;

export function writes(
  { directory }: Pick<Invocation, "directory">,
  names: (Argument | undefined)[],
  how: How,
): Action[] {
  return names.flatMap((name): Action | [] => {
    const named = namedPath(directory, name);
    if (name === "" || STREAMS.test(named?.path ?? "")) return [];
    // A descriptor's name, as in `/dev/stdin`, can stand for any file.
    if (/^\/(dev\/(?!shm\/)|proc\/)/.test(named?.path ?? "")) return UNPROVEN;
    return named ? { kind: "write", how, ...named } : UNKNOWN;
  });
}

export function deletes({ directory }: Pick<Invocation, "directory">, names: Argument[], movedTo?: string): Action[] {
  return names.flatMap((name): Action[] => {
    const named = namedPath(directory, name);
    if (name === "") return [];
    return named
      ? [{ kind: "delete", movedTo, sparesChanges: false, isFiltered: false, ...named }]
      : [UNSETTLED, UNKNOWN];
  });
}
