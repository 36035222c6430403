import { toText } from "../system/text.ts";
import type { GitAction, Push } from "./effects.ts";
import { CHANGES_REPOSITORY, type Rule, textOf } from "./git-actions.ts";
import { type Options, writes } from "./invocation.ts";

// Git's commands that leave every checkout's files alone, and may write in the git directory.

const CONFIG_READS = "-l --list --get --get-all --get-regexp --get-urlmatch --get-color --get-colorbool";
const CONFIG_REMOVES = "-e --edit --unset --unset-all --remove-section --rename-section";
const CONFIG_VERBS = ["edit", "remove-section", "rename-section", "set", "unset"];

export const REPOSITORY_RULES: Record<string, Rule> = {
  config,
  push,
  fsck: (options) => (options.has("--lost-found") ? [CHANGES_REPOSITORY] : []),
  "hash-object": (options) => (options.has("-w") ? [CHANGES_REPOSITORY] : []),
  notes: writesUnlessVerb(/^(|list|show|get-ref)$/),
  remote: (options, directory) =>
    options.operands[0] === "update"
      ? [{ kind: "change-repository", fetches: { remote: null, refspecs: [] } }]
      : writesUnlessVerb(/^(|show|get-url)$/)(options, directory),
  reflog: ({ operands: [verb = "show"] }) =>
    verb === null || /^(expire|delete|drop|write|)$/.test(verb) ? [CHANGES_REPOSITORY] : [],
  ...Object.fromEntries(
    "commit-graph commit-tree gc maintenance merge-tree mktag mktree pack-refs prune prune-packed repack replace write-tree"
      .split(" ")
      .map((verb) => [verb, (): GitAction[] => [CHANGES_REPOSITORY]]),
  ),
};

function writesUnlessVerb(reads: RegExp): Rule {
  return ({ operands: [verb = ""] }) => (verb !== null && reads.test(verb) ? [] : [CHANGES_REPOSITORY]);
}

function config(options: Options, directory: string | null): ReturnType<Rule> {
  const [first, ...rest] = options.operands;
  const hasVerb = CONFIG_VERBS.includes(first ?? "");
  const [key, value] = hasVerb ? rest : options.operands;
  const removes = options.has(CONFIG_REMOVES) || (hasVerb && first !== "set");
  if (options.has(CONFIG_READS) || first === "get" || first === "list") return [];
  const readsOneKey = !removes && value === undefined && key !== null;
  if (readsOneKey) return [];
  const scope = options.has("--global --system") ? "other" : "repository";
  const newValue = value === "" ? "" : textOf(value);
  return [
    { kind: "configure", key: key ? normalKey(toText(key)) : null, scope, ...(removes ? {} : { value: newValue }) },
    ...writes({ directory }, options.values("-f --file"), "replace"),
  ];
}

/** Lowers the case of a key, except for its subsection, between the first dot and the last, where case matters. */
function normalKey(key: string): string {
  return key.replace(/^[^.]*|[^.]*$/g, (part) => part.toLowerCase());
}

function push(options: Options): GitAction[] {
  if (options.has("-n --dry-run")) return [];
  const [remote = options.value("--repo"), ...names] = options.operands;
  const prefix = options.has("-d --delete") ? ":" : "";
  const refspecs = names.map((name) => textOf(name && prefix + name));
  if (options.has("--tags")) refspecs.push("refs/tags/*");
  const everyBranch = options.has("--all --branches") ? "branch" : undefined;
  const every = options.has("--mirror") ? "ref" : everyBranch;
  return [{ kind: "push", remote: remote && toText(remote), refspecs, force: forceOf(options), every }];
}

function forceOf(options: Options): Push["force"] {
  if (options.hasExactly("-f --force --mirror")) return "yes";
  if (!options.has("--force-with-lease") || options.has("--no-force-with-lease")) return "no";
  const isChecked = options.has("--force-if-includes") || options.value("--force-with-lease")?.includes(":");
  return isChecked ? "checked-lease" : "lease";
}
