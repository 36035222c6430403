import { askGit, GitFailure, git } from "../checkout/git.ts";
import { toBytes, toText } from "../system/text.ts";
import { isKnownCommand } from "./git-commands.ts";
import { isOn, readSettings } from "./git-settings.ts";
import type { Argument } from "./words.ts";

// Which of its commands git runs for a name that is none of them: by an alias, or by correcting a typing mistake.

const NAME = /^[a-z][a-z\d-]*$/i;
/** An alias may name another, or itself. */
const STEP_LIMIT = 8;

/** `words` start with the name, and `given` are the settings of `git -c`. An alias that needs a shell, or quoting, stays. */
export function commandMeant(words: Argument[], directory: string | null, given: Argument[]): Argument[] {
  const isUnknown = (name: Argument | undefined): name is string =>
    NAME.test(name ?? "") && !isKnownCommand(name ?? "");
  if (!isUnknown(words[0])) return words;
  const settings = readSettings(String.raw`^(alias\.|help\.autocorrect$)`, directory, given);
  const [name, ...args] = words;
  const isMistyped = !settings.has(`alias.${name.toLowerCase()}`) && runsCorrections(settings.get("help.autocorrect"));
  let meant = isMistyped ? [corrected(name, directory, [...settings.keys()]), ...args] : words;
  for (let step = 0; step < STEP_LIMIT && isUnknown(meant[0]); step++) {
    const alias = settings.get(`alias.${meant[0].toLowerCase()}`);
    if (!alias || /^[!-]|['"\\]/.test(alias)) break;
    meant = [...toBytes(alias).trim().split(/\s+/), ...meant.slice(1)];
  }
  return meant;
}

/** With `prompt`, git asks only on a terminal. */
function runsCorrections(autocorrect: string | undefined): boolean {
  return isOn(autocorrect) === true && !["never", "prompt", "show"].includes(autocorrect ?? "");
}

/** Git lists the most similar commands, each on an indented line, and runs one only if there is no other. */
function corrected(name: string, directory: string | null, keys: string[]): string {
  const commands = (kind: string): string[] =>
    askGit(toText(directory ?? "/"), [`--list-cmds=${kind}`])?.split("\n") ?? [];
  const others = commands("others");
  if (others.includes(name) || commands("main").includes(name)) return name;
  // A hook runs outside the sandbox, so git gets only the names, and no repository, settings or PATH to run anything from.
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
