import type { SyntaxNode } from "unbash";
import { isDirectory, stat } from "../system/files.ts";
import { isWithin } from "../system/paths.ts";
import { toBytes, toText } from "../system/text.ts";
import { Captures } from "./captures.ts";
import type { Action, Effect } from "./effects.ts";
import type { TextAt } from "./mentions.ts";
import { type Proof, weakest } from "./proof.ts";
import type { ShellState } from "./shell-state.ts";
import { Stashes } from "./stashes.ts";
import type { Argument } from "./words.ts";

/** Where a program runs. */
interface ProgramPlace {
  directory: string | null;
  hidesErrors?: boolean;
  shell?: ShellState;
}

/** Programs that do the same in any directory, and so may follow a move of the session. */
const WORKS_ANYWHERE = [":", "[", "echo", "false", "printf", "sleep", "true"];
const GIT_KEY = /^[a-z\d-]+\.([^=\n]*\.)?[a-z][a-z\d-]*$/;
/** Only so many of the folders that a script has made are searched, so that a long script stays quick to read. */
const RECENT_FOLDERS = 100;

/** What a walk through a script (walk.ts) has found so far. */
export class Findings {
  readonly effects: Effect[] = [];
  /** Every argument and here-document. */
  readonly texts: TextAt[] = [];
  /** The script itself, and those that it runs by `sh -c` and the like. */
  readonly scripts: { tree: SyntaxNode; text: string }[] = [];
  /** The `cd` commands whose target is a folder that nothing earlier could have changed. */
  readonly certainCds: Set<SyntaxNode> = new Set();
  /** The most that can still be proven, after what the walk has seen. */
  bestProof: Proof = "exact";
  /** For each deletion, the unset variable that was read last. */
  readonly unsetVariableOf: Map<Effect, string | null> = new Map();
  readonly stashes: Stashes = new Stashes();
  readonly captures: Captures = new Captures();
  /** The roots of the checkouts that the script has made. */
  readonly madeCheckouts: (string | null)[] = [];
  /** The settings that the script has given by `git config`, as `git -c` would take them. */
  readonly gitSettings: string[] = [];
  /** After `ln` or `mv`, a name may lead somewhere else than it does now. */
  hasMovedLinks = false;
  /** Set once a `cdsh cd` has moved the session, and left the shell where it was. */
  sessionMove: { by: string; session?: string | null } | null = null;
  private readonly madeFolders: string[] = [];

  limitProof(proof: Proof): void {
    this.bestProof = weakest(this.bestProof, proof);
  }

  mention(words: (Argument | undefined)[], { directory }: ProgramPlace): void {
    for (const text of words) if (text) this.texts.push({ text, directory });
  }

  add(program: string, { directory, hidesErrors, shell }: ProgramPlace, actions: Action[]): void {
    for (const action of actions) {
      const variable = shell?.unset.lastRead ?? shell?.unset.origins.get("PWD") ?? null;
      const effect: Effect = { ...action, program, directory: directory && toText(directory), hidesErrors };
      if (effect.kind === "delete-unsettled") effect.variable = variable;
      if (effect.kind === "delete" || effect.kind === "delete-within") this.unsetVariableOf.set(effect, variable);
      if ("bytes" in effect && this.hasMovedLinks) this.limitProof("if-read-only");
      if (program === "mkdir" && effect.kind === "write" && stat(effect.path) === null)
        this.madeFolders.push(effect.bytes);
      if (effect.kind === "configure" && typeof effect.value === "string" && GIT_KEY.test(effect.key ?? ""))
        this.gitSettings.push(toBytes(`${effect.key}=${effect.value}`));
      this.stashes.noteEffect(effect);
      this.effects.push(effect);
    }
  }

  /** Calls `walk`, whose deletions take only some of the paths that they name (filters.ts). */
  asFiltered(walk: () => void): void {
    const earlierCount = this.effects.length;
    walk();
    for (const effect of this.effects.slice(earlierCount)) if (effect.kind === "delete") effect.isFiltered = true;
  }

  /** Notes a program that depends on the shell's directory, which matters if the session has moved away from there. */
  noteUseOfDirectory(program: string, place: ProgramPlace): void {
    if (this.sessionMove && !WORKS_ANYWHERE.includes(program))
      this.add(program, place, [{ kind: "behind", ...this.sessionMove }]);
  }

  /** Whether the path is a folder, or an earlier command of the script makes it one. */
  isFolder(path: string): boolean {
    return isDirectory(toText(path)) || this.madeFolders.slice(-RECENT_FOLDERS).some((made) => isWithin(made, path));
  }
}
