import { CdshError, EXIT } from "../system/errors.ts";

// Reads the arguments of shell mode: first cdsh's own options, and then those of the real shell.

/** cdsh's own options, which come before the shell's. */
export interface OwnOptions {
  session?: string;
  workdir?: string;
  /** From `--env`. Only the command gets them: cdsh does not read them. */
  variables: Record<string, string>;
  /** How many arguments these options take up. */
  count: number;
}

export function readOwnOptions(args: string[]): OwnOptions {
  const options: OwnOptions = { variables: {}, count: 0 };
  // Compiling a regular expression costs a fortieth of a call's time, so the usual arguments never reach one.
  while (args[options.count]?.startsWith("--")) {
    const [, name, joined] = /^--(session|workdir|env)(?:=(.*))?$/s.exec(args[options.count] ?? "") ?? [];
    if (name === undefined) break;
    const value = joined ?? args[options.count + 1];
    if (value === undefined) throw new CdshError(`--${name} needs a value.`, EXIT.usage);
    options.count += joined === undefined ? 2 : 1;
    if (name === "session" || name === "workdir") {
      options[name] = value;
      continue;
    }
    const equals = value.indexOf("=");
    if (equals < 1) throw new CdshError("--env takes NAME=VALUE.", EXIT.usage);
    options.variables[value.slice(0, equals)] = value.slice(equals + 1);
  }
  return options;
}

export interface ShellArguments {
  /** Where the text of `-c` is; null for a script file, stdin or an interactive shell. */
  commandIndex: number | null;
  readsProfile: boolean;
}

const LONG_OPTIONS_WITH_VALUE = ["--rcfile", "--init-file", "--emulate"];

/** Finds the command as the shell will: the first operand, when any option before it has a `c`. */
export function readShellArguments(args: string[], shellName: string): ShellArguments {
  const isZsh = shellName.startsWith("zsh");
  let letters = "";
  let index = 0;
  for (let option = args[0]; option?.startsWith("-") || option?.startsWith("+"); option = args[index]) {
    index++;
    if (option === "-" || option === "--") break;
    if (option.startsWith("--")) {
      if (LONG_OPTIONS_WITH_VALUE.includes(option)) index++;
      if (option === "--login") letters += "l";
      continue;
    }
    if (isZsh) {
      // The value of -o is the rest of the word, or else the next word.
      const [beforeO = ""] = option.split("o");
      letters += beforeO;
      if (option === `${beforeO}o`) index++;
    } else {
      // Each -o and -O takes the next word as its value.
      letters += option;
      for (const letter of option) if (letter === "o" || letter === "O") index++;
    }
  }
  return {
    commandIndex: letters.includes("c") && index < args.length ? index : null,
    readsProfile: letters.includes("l") || letters.includes("i"),
  };
}
