import { basename } from "node:path";
import { namesBelow } from "../system/byte-paths.ts";
import { attempt } from "../system/errors.ts";
import { kindIn, stampOf } from "../system/stamps.ts";
import { cmdletActions } from "./cmdlets.ts";
import { type Action, READ_ONLY_PROGRAMS } from "./effects.ts";
import { deletionsOfFound, find } from "./find.ts";
import {
  deletes,
  type How,
  type Invocation,
  namedPath,
  Options,
  UNKNOWN,
  UNPROVEN,
  UNSETTLED,
  writes,
} from "./invocation.ts";
import { fuser, kill, killall, killPort, pkill } from "./kills.ts";
import { isReadOnlyRun } from "./readers.ts";
import { sed } from "./sed.ts";

// What programs other than git do. A program that is not listed may do anything.

type Rule = (run: Invocation, options: Options) => Action[];

const COPY_OPTIONS = "-f -i -n -u -v -T --force --no-clobber --no-target-directory --verbose -t --target-directory";
const COPY_VALUED = "-t --target-directory -S --suffix";
const CURL_VALUED =
  "-A -F -H -X -b -d -e -m -o -u -w --connect-timeout --data --data-binary --data-raw --data-urlencode --header --json " +
  "--max-time --output --request --retry --url --user --write-out";
const ATTRIBUTE_OPTIONS = "-R -c -f -v --recursive --verbose";

/**
 * `understood`: the options with which a program writes only what its rule names. `valued`: those that take a value.
 * `cp -r` is not understood, since it writes through any link that the target folder holds.
 */
const OPTIONS: Record<string, [understood: string, valued?: string]> = {
  chgrp: [ATTRIBUTE_OPTIONS],
  chmod: [`${ATTRIBUTE_OPTIONS} -r -w -x -X`],
  chown: [ATTRIBUTE_OPTIONS],
  cp: [`${COPY_OPTIONS} -p`, COPY_VALUED],
  curl: [
    `${CURL_VALUED} -4 -6 -G -I -L -N -S -f -g -i -k -s -v --compressed --fail --head --location --show-error --silent`,
    CURL_VALUED,
  ],
  install: ["-d -m -v --mode", `${COPY_VALUED} -m -o -g --mode --owner --group`],
  ln: [`${COPY_OPTIONS} -s --symbolic`, COPY_VALUED],
  mkdir: ["-m -p -v --mode --parents --verbose", "-m --mode"],
  mv: [COPY_OPTIONS, COPY_VALUED],
  rm: ["-I -R -d -f -i -r -v --dir --force --recursive --verbose"],
  rmdir: ["-v --ignore-fail-on-non-empty --verbose"],
  shred: ["-f -n -s -u -v -z", "-n -s --iterations --size"],
  sort: [
    "-M -R -V -b -c -d -f -g -h -k -n -o -r -s -t -u -z --key --output --reverse --unique",
    "-o --output -k -t -S -T",
  ],
  tee: ["-a -i --append"],
  touch: ["-a -c -d -m -r -t --date --reference", "-d -r -t --date --reference"],
  truncate: ["-c -r -s --reference --size", "-s -r --size --reference"],
  uniq: ["-D -c -d -f -i -s -u -w -z --count", "-f -s -w"],
  unlink: [""],
};

const RULES: Record<string, Rule> = {
  rm: removes,
  rmdir: removes,
  unlink: removes,
  find,
  shred: writesOperands("overwrite"),
  truncate: writesOperands("overwrite"),
  touch: writesOperands("make"),
  mkdir: writesOperands("make"),
  tee: (run, options) => writes(run, options.operands, options.has("-a --append") ? "append" : "overwrite"),
  chmod: changesAttributes,
  chown: changesAttributes,
  chgrp: changesAttributes,
  cp: copies("overwrite"),
  ln: copies("replace"),
  mv: copies("replace"),
  install: copies("replace"),
  rsync(run) {
    const localTarget = run.args.slice(-1).filter((last) => !/^-|:/.test(last ?? ""));
    return [...writes(run, localTarget, "replace"), UNKNOWN];
  },
  dd(run) {
    const outputs = run.args.flatMap((word) => (word === null ? null : (/^of=(.*)/s.exec(word)?.[1] ?? [])));
    return writes(run, outputs, "overwrite");
  },
  sort: (run, options) => writes(run, options.values("-o --output"), "overwrite"),
  uniq: (run, options) => writes(run, options.operands.slice(1), "overwrite"),
  sed,
  perl(run) {
    const isInPlace = run.args.some((word) => /^-[0-9aplnw]*i/.test(word ?? ""));
    if (!isInPlace) return [UNKNOWN];
    const withoutBackupSuffix = run.args.map((word) => word?.replace(/^(-[0-9aplnw]*i).*/s, "$1") ?? null);
    const options = new Options(withoutBackupSuffix, "-e -E -I -M");
    const files = options.operands.slice(options.has("-e -E") ? 0 : 1);
    return [...writes(run, files, "replace"), UNKNOWN];
  },
  curl(run, options) {
    const writesMore = options.has(
      "-O -D -c -K --remote-name-all --dump-header --cookie-jar --config --trace --stderr",
    );
    const outputs = options.values("-o --output").filter((name) => name !== "-");
    // `#1` in a name stands for a part of the address.
    const isComputed =
      outputs.some((name) => name?.includes("#")) || run.args.some((word) => word?.includes("%output{"));
    return [
      ...writes(run, outputs, "overwrite"),
      ...(writesMore || isComputed || run.args.includes(null) ? [UNKNOWN] : []),
    ];
  },
  kill,
  pkill,
  killall,
  fuser,
  npx: (run) => [...(run.args.includes("kill-port") ? killPort(run) : []), UNKNOWN],
  "kill-port": killPort,
};

export function programActions(run: Invocation): Action[] {
  const { name, args } = run;
  if (READ_ONLY_PROGRAMS.includes(name)) return [];
  const rule = Object.hasOwn(RULES, name) ? RULES[name] : undefined;
  if (rule === undefined) {
    const asCmdlet = cmdletActions(run);
    if (asCmdlet) return asCmdlet;
    if (!isReadOnlyRun(name, args)) return [UNKNOWN];
    return args.includes(null) ? [UNPROVEN] : [];
  }
  const [understood, valued] = OPTIONS[name] ?? [];
  const options = new Options(args, valued);
  const actions = rule(run, options);
  const isUnderstood = understood === undefined || (options.hasOnly(understood) && !args.includes(null));
  return isUnderstood || actions.includes(UNKNOWN) ? actions : [...actions, UNPROVEN];
}

function removes(run: Invocation, options: Options): Action[] {
  const { name, args } = run;
  const { operands } = options;
  const isRecursive = name === "rm" && (options.has("-r -R --recursive") || args.includes(null));
  const takesEmptyFolders = name === "rmdir" || options.has("-d --dir");
  const actions = deletes(run, operands).map((action): Action => {
    if (isRecursive || action.kind !== "delete") return action;
    const { path, bytes } = action;
    if (attempt(() => kindIn(stampOf(bytes))) !== "folder") return action;
    if (!takesEmptyFolders) return UNPROVEN;
    // A full folder goes only if an earlier command empties it, and then only its attributes are lost.
    return attempt(() => namesBelow(bytes))?.length ? { kind: "write", how: "attributes", path, bytes } : action;
  });
  const ofFind = operands.includes(null) ? deletionsOfFound(run) : [];
  const isSettledByFind = run.isRunByXargs && ofFind.length > 0;
  return [...ofFind, ...(isSettledByFind ? actions.filter((each) => each !== UNSETTLED) : actions)];
}

function writesOperands(how: How): Rule {
  return (run, { operands }) => writes(run, operands, how);
}

/** The first operand is the mode or the owner, unless that was given like an option, as in `chmod -x`. */
function changesAttributes(run: Invocation, options: Options): Action[] {
  return writes(run, options.operands.slice(options.has("--reference -r -w -x -X") ? 0 : 1), "attributes");
}

/** `cp` and its like: to the last operand, or into it when that is a folder. */
function copies(how: How): Rule {
  return (run, options) => {
    const { operands } = options;
    if (run.name === "install" && options.has("-d --directory")) return writes(run, operands, "make");
    const isLoneLink = run.name === "ln" && operands.length === 1;
    const usualFolder = isLoneLink ? "." : undefined;
    const folder = options.has("-t --target-directory") ? options.value("-t --target-directory") : usualFolder;
    const sources = folder === undefined ? operands.slice(0, -1) : operands;
    const target = folder === undefined ? (operands.at(-1) ?? null) : folder;
    const path = namedPath(run.directory, target);
    const isTargetItself = options.has("-T --no-target-directory") || (run.name === "ln" && options.has("-n -h"));
    const isIntoFolder =
      !isTargetItself && (folder !== undefined || sources.length > 1 || (path !== null && run.isFolder(path.bytes)));
    const actions = sources.flatMap((source) => {
      // macOS's `cp -R dir/` copies what is in the folder, like `dir/.`.
      const copiesContents = run.name === "cp" && process.platform === "darwin" && source?.endsWith("/");
      const copy = isIntoFolder && !copiesContents ? target && source && `${target}/${basename(source)}` : target;
      const moved = run.name === "mv" ? deletes(run, [source], namedPath(run.directory, copy)?.path) : [];
      return [...moved.filter((each) => each !== UNSETTLED), ...writes(run, [copy], how)];
    });
    return options.has("-b --backup --parents") || operands.includes(null) ? [...actions, UNKNOWN] : actions;
  };
}
