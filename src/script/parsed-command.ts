import { type ByteString, toBytes, toText } from "../system/text.ts";
import type { Command } from "./command-type.ts";
import { type Effect, effectsOfKind } from "./effects.ts";
import type { Findings } from "./findings.ts";
import { leavesJob } from "./jobs.ts";
import { mentionedPaths } from "./mentions.ts";
import { parseScript } from "./parser.ts";
import { openingCdOf } from "./plain-cd.ts";
import { proofOf, weakest } from "./proof.ts";
import { ShellState } from "./shell-state.ts";
import { walkScript } from "./walk.ts";

// Makes a `Command` of a bash text: the parser reads it, and a walk through the syntax finds its effects.

export function parseCommand(text: ByteString): Command {
  const script = parseScript(text);
  const walkFrom = (directory: string, unsetMeans?: "empty"): Findings =>
    walkScript(text, script?.tree, new ShellState(toBytes(directory), undefined, unsetMeans));
  let lastWalk: { directory: string; found: Findings } | undefined;
  return {
    text,
    script,
    openingCd: script === null ? openingCdOf(toText(text)) : undefined,
    leavesJob: leavesJob(text, script?.tree),
    effectsFrom(directory: string): Effect[] {
      const found = walkFrom(directory);
      lastWalk = { directory, found };
      if (found.effects.every(({ kind }) => kind !== "delete-unsettled"))
        return [...found.effects, ...unprovenEffects(found, directory)];
      return withDeletionsIfUnset(found.effects, walkFrom(directory, "empty"));
    },
    mentionsFrom(directory: string): string[] {
      const found = lastWalk?.directory === directory ? lastWalk.found : walkFrom(directory);
      return mentionedPaths(found.texts, toBytes(directory));
    },
  };
}

/** One effect for each directory where the script may write more than it names. None if `unknown` says so already. */
function unprovenEffects({ effects, scripts, certainCds, bestProof }: Findings, start: string): Effect[] {
  if (effects.some(({ kind }) => kind === "unknown")) return [];
  const writes = effectsOfKind(effects, "write", "delete", "unproven");
  const proof = weakest(bestProof, ...scripts.map(({ tree, text }) => proofOf(tree, text, certainCds)));
  if (proof === "exact" || (proof === "if-read-only" && writes.length === 0)) return [];
  const program = effects[0]?.program ?? "a script";
  const directories = new Set([start, ...writes.map(({ directory }) => directory ?? start)]);
  return [...directories].map((directory) => ({ kind: "unproven", program, directory }));
}

/** Adds what a second walk, in which unset variables are empty, deletes beyond the first. */
function withDeletionsIfUnset(effects: Effect[], { effects: ifUnset, unsetVariableOf }: Findings): Effect[] {
  const known = new Set(effectsOfKind(effects, "delete", "delete-within").map(({ path }) => path));
  const added = effectsOfKind(ifUnset, "delete", "delete-within")
    .filter((each) => !known.has(each.path) && (each.kind === "delete" ? !each.movedTo : each.isEverything))
    .map((each) => {
      const { program, directory, hidesErrors, path } = each;
      const variable = unsetVariableOf.get(each) ?? null;
      return { kind: "delete-unsettled", ifUnset: path, variable, program, directory, hidesErrors } as const;
    });
  const variables = new Set(added.map(({ variable }) => variable));
  return [...effects.filter((each) => each.kind !== "delete-unsettled" || !variables.has(each.variable)), ...added];
}
