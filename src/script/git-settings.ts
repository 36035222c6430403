import { askGit, splitNul } from "../checkout/git.ts";
import { isDirectory } from "../system/files.ts";
import { toText } from "../system/text.ts";
import type { Options } from "./invocation.ts";
import type { Argument } from "./words.ts";

// Settings that make a git command do what otherwise takes an option.

type Settings = Map<string, string>;
type Implied = (settings: Settings, options: Options, branch: () => string) => string[];

const KEYS = String.raw`^((rebase|merge|pull)\.autostash|(pull|branch\..*)\.rebase|clean\.requireforce|branch\..*\.mergeoptions|remote\..*\.mirror)$`;

const IMPLIED: Record<string, Implied> = {
  clean: (settings) => (isOn(settings.get("clean.requireforce")) === false ? ["--force"] : []),
  merge(settings, options, branch) {
    const isSetForBranch = settings.get(`branch.${branch()}.mergeoptions`)?.includes("--autostash");
    return autostash(options, isSetForBranch || isOn(settings.get("merge.autostash")));
  },
  rebase: (settings, options) => autostash(options, isOn(settings.get("rebase.autostash"))),
  pull(settings, options, branch) {
    const configured = isOn(settings.get(`branch.${branch()}.rebase`) ?? settings.get("pull.rebase"));
    const typed = typedRebase(options);
    const method = (typed ?? configured) ? "rebase" : "merge";
    const stashes = settings.get("pull.autostash") ?? settings.get(`${method}.autostash`);
    return [...(typed === undefined && configured ? ["--rebase"] : []), ...autostash(options, isOn(stashes))];
  },
  push(settings, { operands: [remote = "origin", refspec] }) {
    return refspec === undefined && isOn(settings.get(`remote.${remote}.mirror`)) ? ["--mirror"] : [];
  },
};

/** The options that the settings add to this command. `given` are those of `git -c`. */
export function impliedOptions(
  verb: Argument,
  options: Options,
  directory: string | null,
  given: Argument[],
): string[] {
  const implied = verb !== null && Object.hasOwn(IMPLIED, verb) ? IMPLIED[verb] : undefined;
  if (implied === undefined) return [];
  const settings = readGitSettings(KEYS, directory, given);
  const branch = (): string => askGit(toText(directory ?? "/"), ["symbolic-ref", "--short", "HEAD"])?.trim() ?? "";
  return settings.size > 0 ? implied(settings, options, branch) : [];
}

/** The settings whose keys match `pattern`, for a git in `directory` with the `given` settings of `git -c`. */
export function readGitSettings(pattern: string, directory: string | null, given: Argument[]): Settings {
  const place = toText(directory ?? "/");
  if (!isDirectory(place)) return new Map();
  const overrides = given.flatMap((setting) => (setting?.includes(".") ? ["-c", toText(setting)] : []));
  const entries = splitNul(askGit(place, [...overrides, "config", "-z", "--get-regexp", pattern]));
  // A key without a value is true.
  return new Map(entries.map((entry) => entry.split(/\n(.*)/s)).map(([key = "", value = "true"]) => [key, value]));
}

/** Undefined when the command leaves it to the settings. */
function typedRebase(options: Options): boolean | undefined {
  if (options.has("--no-rebase")) return false;
  return options.has("-r --rebase") ? isOn(options.value("--rebase") ?? "true") : undefined;
}

function autostash(options: Options, isSet: boolean | undefined): string[] {
  return isSet && !options.has("--no-autostash --abort --continue --skip --quit --edit-todo") ? ["--autostash"] : [];
}

/** A setting is on unless it has one of git's words for false. So the `merges` of `pull.rebase` is on. */
export function isOn(value: string | undefined): boolean | undefined {
  return value === undefined ? undefined : !/^(false|no|off|0|)$/i.test(value);
}
