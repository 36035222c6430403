import { type ByteString, toBytes, toText } from "../system/text.ts";
import type { Command } from "./command.ts";
import { type Effect, effectsOfKind } from "./effects.ts";
import { leavesJob } from "./jobs.ts";
import { mentionedPaths } from "./mentions.ts";
import { parseScript, type Script } from "./parser.ts";
import { openingCdOf } from "./plain-cd.ts";
import { proofOf, weakest } from "./proof.ts";
import { ShellState } from "./shell-state.ts";
import { Walk } from "./walk.ts";

export function parseCommand(text: ByteString): Command {
  const script = parseScript(text);
  let last: { directory: string; walk: Walk } | undefined;
  return {
    text,
    script,
    openingCd: script === null ? openingCdOf(toText(text)) : undefined,
    leavesJob: leavesJob(text, script?.tree),
    effectsFrom(directory: string): Effect[] {
      const walk = walked(text, script, new ShellState(toBytes(directory)));
      last = { directory, walk };
      const settled = walk.effects.filter(({ kind }) => kind !== "delete-unsettled");
      if (settled.length === walk.effects.length || deletesOnlyTemporaryFiles(text, walk.effects))
        return [...settled, ...unproven(walk, directory)];
      const ifUnset = walked(text, script, new ShellState(toBytes(directory), undefined, "empty"));
      return withDeletionsIfUnset(walk.effects, ifUnset);
    },
    mentionsFrom(directory: string): string[] {
      const walk = last?.directory === directory ? last.walk : walked(text, script, new ShellState(toBytes(directory)));
      return mentionedPaths(walk.texts, toBytes(directory));
    },
  };
}

function walked(text: ByteString, script: Script | null, shell: ShellState): Walk {
  const walk = new Walk();
  try {
    walk.script(text, script?.tree, shell);
  } catch (error) {
    // The script is nested too deeply for the stack.
    if (!(error instanceof RangeError)) throw error;
    walk.script(text, undefined, shell);
  }
  return walk;
}

/** One for each directory in which the script may have written more than it names. `unknown` says that already. */
function unproven({ effects, scripts, certainCds, bestProof }: Walk, start: string): Effect[] {
  if (effects.some(({ kind }) => kind === "unknown")) return [];
  const writes = effectsOfKind(effects, "write", "delete", "unproven");
  const proof = weakest(bestProof, ...scripts.map(({ tree, text }) => proofOf(tree, text, certainCds)));
  if (proof === "exact" || (proof === "if-read-only" && writes.length === 0)) return [];
  const program = effects[0]?.program ?? "a script";
  const directories = new Set([start, ...writes.map(({ directory }) => directory ?? start)]);
  return [...directories].map((directory) => ({ kind: "unproven", program, directory }));
}

/** Each `rm` that is not settled has a variable for its operand, whose only value is from `mktemp`. */
function deletesOnlyTemporaryFiles(text: ByteString, effects: Effect[]): boolean {
  const isTemporary = (word: string): boolean => {
    const name = /^"?\$\{?(\w+)\}?"?$/.exec(word)?.[1];
    const values = [...text.matchAll(new RegExp(`(?<![\\w\${-])${name}\\b(?=(.{0,24}))`, "g"))];
    return (
      name !== undefined && values.length > 0 && values.every(([, rest = ""]) => /^="?\$\(mktemp( -d)?\)/.test(rest))
    );
  };
  const operands = [...text.matchAll(/\brm ([^;&|\n')]*)/g)].flatMap(([, words = ""]) => words.trim().split(/\s+/));
  const unsettled = operands.filter((word) => /[$`]/.test(word));
  const isOnlyRm = effectsOfKind(effects, "delete-unsettled").every(
    ({ program, directory }) => program === "rm" && directory !== null,
  );
  return isOnlyRm && !text.includes("xargs") && unsettled.length > 0 && unsettled.every(isTemporary);
}

/** Adds what a second walk, in which unset variables are empty, deletes beyond the first. */
function withDeletionsIfUnset(effects: Effect[], { effects: ifUnset, unsetBehind }: Walk): Effect[] {
  const known = new Set(effectsOfKind(effects, "delete", "delete-within").map(({ path }) => path));
  const added = effectsOfKind(ifUnset, "delete", "delete-within")
    .filter((each) => !known.has(each.path) && (each.kind === "delete" ? !each.movedTo : each.isEverything))
    .map((each) => {
      const { program, directory, hidesErrors, path } = each;
      const variable = unsetBehind.get(each) ?? null;
      return { kind: "delete-unsettled", ifUnset: path, variable, program, directory, hidesErrors } as const;
    });
  const variables = new Set(added.map(({ variable }) => variable));
  return [...effects.filter((each) => each.kind !== "delete-unsettled" || !variables.has(each.variable)), ...added];
}
