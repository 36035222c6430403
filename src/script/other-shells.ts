import { homeDirectory } from "../system/paths.ts";
import { type ByteString, toText } from "../system/text.ts";
import type { Command } from "./command.ts";
import type { Effect } from "./effects.ts";
import { parseCommand } from "./parsed-command.ts";

// Commands for fish, PowerShell and any other shell whose syntax cdsh does not know.

const LONE_CD = /^\s*(?:cd|chdir|sl|set-location|pushd|push-location)\s+(?:-(?:literal)?path\s+|--\s+)?(.+?)[\s;]*$/is;
/** Spellings of a path that mean the same in each of these shells. */
const LITERALS = [/^'([^'\\]+)'$/, /^"([^"\\$`]+)"$/, /^((?![-+@].)[^\s'"$`;&|<>(){}[\]*?#,%^]+)$/];
const HOME = /^(["']?)(?:~|\$(?:env:)?HOME)(?=[/\\"]|$)/i;

/**
 * What bash would make of the text is often right, as for `git reset --hard`, and so adds to the checkpoint and counts
 * for collisions. Nothing is proven by it, and another syntax may have set any variable.
 */
export function parseOtherCommand(text: ByteString): Command {
  const guess = parseCommand(text);
  if (loneCdTarget(toText(text)) !== null) return { ...guess, effectsFrom: () => [] };
  const isKept = ({ kind }: Effect): boolean => kind !== "delete-unsettled";
  return {
    ...guess,
    effectsFrom: (directory) => [
      ...guess.effectsFrom(directory).filter(isKept),
      { kind: "unknown", program: "a script", directory },
    ],
  };
}

/** Where a command that is only a `cd` or `Set-Location` to a literal path leads: absolute, relative or `-`. */
export function loneCdTarget(text: string): string | null {
  const operand = LONE_CD.exec(text)?.[1];
  if (operand === undefined || /\n/.test(text.trim())) return null;
  const isFromHome = HOME.test(operand) && !operand.startsWith("'$");
  const word = isFromHome ? operand.replace(HOME, "$1.") : operand;
  // PowerShell takes a backslash for a slash on every system.
  const path = LITERALS.map((pattern) => pattern.exec(word)?.[1])
    .find(Boolean)
    ?.replaceAll("\\", "/");
  return path === undefined ? null : isFromHome ? homeDirectory() + path.slice(1) : path;
}

/** Whether a reader would expect the command to end somewhere else than it began. */
export function endsInOtherCd(text: string): boolean {
  return /(^|[;&\n]|\band )\s*(cd|chdir|sl|set-location|pushd|push-location)\b[^;&|\n]*[;\s]*$/i.test(
    text.slice(-4096),
  );
}
