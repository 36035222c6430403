import { isInert, type Reach } from "../collision/changed-branch.ts";
import { type Program, pathFrom } from "../script/programs.ts";
import { type GitCall, gitCallOf, mayChangeCheckout, operandsOf } from "./calls.ts";

/** What one program does that could matter to another session. */
export interface Effects {
  /** As a message names it. */
  what: string;
  /** Where it works; null when that cannot be told. */
  directory: string | null;
  reach: Reach;
  /** The branches that it may switch to. */
  named?: string[];
  /** What it does to the checkout's files, to follow "would". */
  harm?: string;
  writesHistory?: boolean;
  makesStash?: boolean;
  /** The position of the stash that it takes away or applies. */
  takesStash?: number | "all";
  /** Folders that it removes or renames. */
  removes?: string[];
}

const SWITCHES = "switch the branch";
const DISCARDS = "discard unsaved changes";
const HISTORY = ["commit", "merge", "rebase", "cherry-pick", "revert", "am", "pull"];
const KEEPS_BRANCH = [...HISTORY, "add", "apply", "clean", "mv", "reset", "restore", "rm", "stash", "worktree"];

export function effectsOf(program: Program): Effects {
  const call = gitCallOf(program);
  if (call)
    return { what: `git ${call.verb}`, directory: call.checkouts[0] ?? null, reach: reachOf(call), ...ofGit(call) };
  const { name, args, directory } = program;
  const base = { what: name ?? "", directory, reach: isInert(name) || name === "git" ? "no" : "maybe" } as const;
  if (name === "gh" && args[0] === "pr" && args[1] === "checkout")
    return { what: "gh pr checkout", directory, reach: "yes", harm: SWITCHES };
  const paths = operandsOf(program).map((path) => pathFrom(directory, path));
  const removed =
    name === "mv" ? paths.slice(0, -1) : name === "rm" && has(args, /^(-\w*[rR]|--recursive)/) ? paths : [];
  return { ...base, removes: removed.filter((path) => path !== null) };
}

function reachOf(call: GitCall): Reach {
  if (!mayChangeCheckout(call)) return "no";
  if (["rebase", "pull", "bisect", "branch", "symbolic-ref"].includes(call.verb)) return "yes";
  return KEEPS_BRANCH.includes(call.verb) ? "no" : "maybe";
}

function ofGit(call: GitCall): Partial<Effects> {
  const { verb, args } = call;
  const operands = operandsOf(call);
  switch (verb) {
    case "switch":
    case "checkout": {
      const isForFiles = args.includes("--") || args.includes(".") || has(args, /^(-p|--patch|--ours|--theirs)$/);
      if (args.length === 0 || isForFiles) return { reach: "no", harm: isForFiles ? DISCARDS : undefined };
      const named = operands.filter((word): word is string => word !== null && !/^[-@]/.test(word));
      // The name may be joined to its option, as in `-bfix`.
      const isPlain = named.length > 0 && named.length === operands.length && !has(args, /^(-\w*[bBcC].|--.*=)/);
      return { harm: SWITCHES, named, reach: isPlain ? "no" : "yes" };
    }
    case "reset":
      return { harm: has(args, /^--(hard|merge)$/) ? DISCARDS : undefined, writesHistory: movesBranch(call) };
    case "restore":
      return has(args, /^(--staged|-S)$/) && !has(args, /^(--worktree|-W)$/) ? {} : { harm: DISCARDS };
    case "clean":
      return has(args, /^(-[a-df-z]*n|--dry-run)/) ? {} : { harm: "delete untracked files" };
    case "stash":
      return ofStash(args[0]?.startsWith("-") ? [] : operands);
    case "worktree": {
      const path = ["remove", "move"].includes(operands[0] ?? "") ? pathFrom(call.directory, operands[1]) : null;
      return { what: `git worktree ${operands[0]}`, removes: path === null ? [] : [path] };
    }
    default:
      return { writesHistory: HISTORY.includes(verb) && !has(args, /^--(abort|quit|dry-run)$/) };
  }
}

function ofStash([action = "push", entry]: (string | null)[]): Partial<Effects> {
  const what = `git stash ${action}`;
  if (action === "push" || action === "save") return { harm: "stash unsaved changes", makesStash: true };
  if (action === "clear") return { what, takesStash: "all" };
  if (action === "branch") return { what, harm: SWITCHES, reach: "yes" };
  const position = entry === undefined ? "0" : /^(?:stash@\{)?(\d+)\}?$/.exec(entry ?? "")?.[1];
  return position && ["pop", "apply", "drop"].includes(action ?? "") ? { what, takesStash: Number(position) } : {};
}

/** A reset of files, or to HEAD, leaves history alone. */
function movesBranch(call: GitCall): boolean {
  const [target, more] = operandsOf(call);
  return more === undefined && !call.args.includes("--") && /[~^]|^[0-9a-f]{7,}$|^origin\//.test(target ?? "");
}

function has(args: (string | null)[], pattern: RegExp): boolean {
  return args.some((word) => pattern.test(word ?? ""));
}
