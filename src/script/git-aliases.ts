import { askGit, GitFailure, git } from "../checkout/git.ts";
import { toBytes, toText } from "../system/text.ts";
import { isKnownCommand } from "./git-commands.ts";
import { isOn, readGitSettings } from "./git-settings.ts";
import type { Argument } from "./words.ts";

// Resolves a name that is not a git command as git would: by an alias, or by `help.autocorrect`.

const NAME = /^[a-z][a-z\d-]*$/i;
/** An alias may name another, or itself. */
const STEP_LIMIT = 8;

export interface MeantCommand {
  /** The name and its arguments. */
  words: Argument[];
  /** Set when the name is an alias that needs a shell or quoting: a script that does the same with those arguments. */
  alias?: { script: string; runsAt: "top-level" | "same-directory" };
}

/** `typed` starts with the name, and `given` are the settings of `git -c`. */
export function commandMeant(typed: Argument[], directory: string | null, given: Argument[]): MeantCommand {
  if (!isUnknown(typed[0])) return { words: typed };
  const settings = readGitSettings(String.raw`^(alias\.|help\.autocorrect$)`, directory, given);
  const [name, ...args] = typed;
  const isMistyped = !settings.has(`alias.${name.toLowerCase()}`) && runsCorrections(settings.get("help.autocorrect"));
  let words = isMistyped ? [corrected(name, directory, [...settings.keys()]), ...args] : typed;
  for (let step = 0; step < STEP_LIMIT && isUnknown(words[0]); step++) {
    const text = toBytes(settings.get(`alias.${words[0].toLowerCase()}`) ?? "").trim();
    if (text === "") break;
    if (text.startsWith("!")) return { words, alias: { script: `${text.slice(1)} "$@"`, runsAt: "top-level" } };
    if (/^-|['"\\]/.test(text)) return { words, alias: { script: `git ${text} "$@"`, runsAt: "same-directory" } };
    words = [...text.split(/\s+/), ...words.slice(1)];
  }
  return { words };
}

function isUnknown(name: Argument | undefined): name is string {
  return NAME.test(name ?? "") && !isKnownCommand(name ?? "");
}

/** With `prompt`, git asks only on a terminal. */
function runsCorrections(autocorrect: string | undefined): boolean {
  return isOn(autocorrect) === true && !["never", "prompt", "show"].includes(autocorrect ?? "");
}

/** The command that git would correct `name` to, or else `name`. Git corrects only if one command is most similar. */
function corrected(name: string, directory: string | null, keys: string[]): string {
  const commands = (kind: string): string[] =>
    askGit(toText(directory ?? "/"), [`--list-cmds=${kind}`])?.split("\n") ?? [];
  const others = commands("others");
  if (others.includes(name) || commands("main").includes(name)) return name;
  // A hook runs outside the sandbox, so git gets only the names: no repository, settings or PATH to run anything from.
  const aliases = keys.filter((key) => key.startsWith("alias.")).map((key) => key.slice("alias.".length));
  const names = [...others, ...aliases].filter((each) => NAME.test(each));
  const settings = ["help.autocorrect=0", ...names.map((each) => `alias.${each}=version`)];
  try {
    git("/", [...settings.flatMap((setting) => ["-c", setting]), name], {
      variables: { PATH: "/dev/null", HOME: "/dev/null", XDG_CONFIG_HOME: "/dev/null", GIT_CONFIG_GLOBAL: "/dev/null" },
    });
    return name;
  } catch (error) {
    if (!(error instanceof GitFailure)) throw error;
    const [similar = name, another] = error.said.match(/(?<=^\t).+/gm) ?? [];
    return another === undefined ? similar : name;
  }
}
