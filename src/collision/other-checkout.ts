import { basename, dirname } from "node:path";
import { type Checkout, findTrustedCheckout, isLinked } from "../checkout/checkout.ts";
import { effectsOfKind } from "../script/effects.ts";
import { othersIn } from "../session/activity/presence.ts";
import { sessionPosition } from "../session/directory.ts";
import { realPathOrGiven } from "../system/native-files.ts";
import { isWithin } from "../system/paths.ts";
import { resolveLinks } from "../system/resolve-links.ts";
import { printable, quotedCommand, toText } from "../system/text.ts";
import type { CheckedCall, Collision } from "./collision.ts";
import { abridgedList } from "./others.ts";

const MAX_SUGGESTED_LENGTH = 200;

/**
 * Writes into another checkout of the session's repository, and programs that are run there. An agent in the main
 * checkout normally uses its own worktrees that way, so for it a worktree counts only if another session is in it.
 */
export function otherCheckoutWrites({ record, config, effects, directory, text }: CheckedCall): Collision[] {
  // A command is judged from the session's directory, since the workdir that it was given may be the mistake.
  const own = findTrustedCheckout(text === null ? directory : sessionPosition(record, config).directory);
  if (own === null) return [];
  const otherCheckouts = new Map<string, Checkout | null>();
  const otherCheckoutAt = (folder: string): Checkout | null => {
    if (!otherCheckouts.has(folder)) {
      const found = findTrustedCheckout(folder);
      const isOther = found?.commonDirectory === own.commonDirectory && found.root !== own.root;
      otherCheckouts.set(folder, isOther && (isLinked(own) || othersIn(found.root, record).length > 0) ? found : null);
    }
    return otherCheckouts.get(folder) ?? null;
  };
  const sharedFolders = [own.commonDirectory, ...(record.adapter.notes ?? [])];
  /** Maps each path in another checkout to the same path in the session's own. */
  const intendedPaths = new Map<string, string>();
  for (const effect of effectsOfKind(effects, "write", "delete")) {
    const followsLink = effect.kind === "write" && effect.how !== "replace";
    const path = followsLink
      ? resolveLinks(effect.path)
      : `${resolveLinks(dirname(effect.path))}/${basename(effect.path)}`;
    const other = sharedFolders.some((folder) => isWithin(path, folder)) ? null : otherCheckoutAt(dirname(path));
    // The root of a worktree inside the main checkout does not count as a file of the main checkout.
    if (other && findTrustedCheckout(path)?.root !== path)
      intendedPaths.set(path, own.root + path.slice(other.root.length));
  }
  const gitCommands = effectsOfKind(effects, "change-checkout").flatMap(({ program, checkouts }) =>
    program.startsWith("git worktree") ? [] : checkouts.filter(otherCheckoutAt).map((root) => ({ program, root })),
  );
  // Programs count only from a worktree: an agent in the main checkout runs its tests in worktrees that it added.
  const countsPrograms = isLinked(own) && text !== null;
  const programs = effectsOfKind(effects, "unknown").flatMap(({ program, directory: workdir }) => {
    if (!countsPrograms || workdir === null || program === "cdsh" || program.startsWith("git ")) return [];
    const real = realPathOrGiven(workdir);
    const other = otherCheckoutAt(real);
    return other ? { program, root: other.root, intended: own.root + real.slice(other.root.length) } : [];
  });
  const lines: string[] = [];
  if (programs[0]) lines.push(describeProgram(programs[0], own.root, text ?? ""));
  if (intendedPaths.size > 0) lines.push(describePaths(intendedPaths));
  if (gitCommands[0])
    lines.push(
      `\`${gitCommands[0].program}\` would change ${printable(gitCommands[0].root)}, another checkout of this repository. This session's is ${printable(own.root)}`,
    );
  const harmKeys = [...intendedPaths.keys(), ...[...gitCommands, ...programs].map(({ root }) => root)];
  const message = `${lines.join("\n")}\nTo work in that checkout, cd there as a command of its own.`;
  return lines.length > 0 ? [{ message, harmKeys, repeatCoversOtherCalls: text === null }] : [];
}

function describeProgram(
  { program, root, intended }: { program: string; root: string; intended: string },
  own: string,
  text: string,
): string {
  const command = toText(text);
  const canRewrite =
    command.includes(root) &&
    command.length <= MAX_SUGGESTED_LENGTH &&
    /^[\w/.-]+$/.test(own) &&
    !command.includes(own);
  const wayOut = canRewrite
    ? `Run it as ${quotedCommand(command.replaceAll(root, own))}`
    : `Run it in ${printable(intended)}`;
  return `\`${printable(program)}\` would run in ${printable(root)}, another checkout of this repository, and not on this session's code. ${wayOut}`;
}

function describePaths(intendedPaths: Map<string, string>): string {
  const [written, intended] = [intendedPaths.keys(), intendedPaths.values()].map((paths) =>
    abridgedList([...paths].map(printable)),
  );
  const [verb, subject] = intendedPaths.size === 1 ? ["is", "it is"] : ["are", "they are"];
  return `${written} ${verb} in another checkout of this repository. In this session's ${subject} ${intended}`;
}
