import { basename, dirname } from "node:path";
import { type Checkout, findTrustedCheckout, isLinked } from "../checkout/checkout.ts";
import { effectsOfKind } from "../script/effects.ts";
import { sessionPosition } from "../session/directory.ts";
import { othersIn } from "../session/presence.ts";
import { landingPath } from "../system/landing.ts";
import { realPath } from "../system/native-files.ts";
import { isWithin } from "../system/paths.ts";
import { printable, toText } from "../system/text.ts";
import type { CheckedCall, Collision } from "./collision.ts";
import { listed } from "./others.ts";

const MAX_SUGGESTED_LENGTH = 200;

/**
 * Writes into another checkout of the session's repository, and programs that are run there. From the main checkout, that is how an agent uses a worktree
 * that it has added itself, so there it counts only if another session is at work in it.
 */
export function otherCheckoutWrites({ record, config, effects, directory, text }: CheckedCall): Collision[] {
  // A command's own workdir may be the mistake.
  const own = findTrustedCheckout(text === null ? directory : sessionPosition(record, config).directory);
  if (own === null) return [];
  const otherCheckouts = new Map<string, Checkout | null>();
  const otherAt = (folder: string): Checkout | null => {
    if (!otherCheckouts.has(folder)) {
      const found = findTrustedCheckout(folder);
      const isOther = found?.commonDirectory === own.commonDirectory && found.root !== own.root;
      otherCheckouts.set(folder, isOther && (isLinked(own) || othersIn(found.root, record).length > 0) ? found : null);
    }
    return otherCheckouts.get(folder) ?? null;
  };
  const sharedFolders = [own.commonDirectory, ...(record.adapter.notes ?? [])];
  const intendedPaths = new Map<string, string>();
  for (const effect of effectsOfKind(effects, "write", "delete")) {
    const follows = effect.kind === "write" && effect.how !== "replace";
    const path = follows ? landingPath(effect.path) : `${landingPath(dirname(effect.path))}/${basename(effect.path)}`;
    const other = sharedFolders.some((folder) => isWithin(path, folder)) ? null : otherAt(dirname(path));
    // A worktree that lies inside the main checkout is no file of that one's.
    if (other && findTrustedCheckout(path)?.root !== path)
      intendedPaths.set(path, own.root + path.slice(other.root.length));
  }
  const gitCommands = effectsOfKind(effects, "change-checkout").flatMap(({ program, checkouts }) =>
    program.startsWith("git worktree") ? [] : checkouts.filter(otherAt).map((root) => ({ program, root })),
  );
  // From the main checkout, a worktree that the agent has added is where it runs its tests.
  const programs = effectsOfKind(isLinked(own) && text !== null ? effects : [], "unknown").flatMap(
    ({ program, directory: place }) => {
      const real =
        place === null || program === "cdsh" || program.startsWith("git ") ? null : (realPath(place) ?? place);
      const other = real === null ? null : otherAt(real);
      return real !== null && other
        ? { program, root: other.root, intended: own.root + real.slice(other.root.length) }
        : [];
    },
  );
  const lines = [
    ...programs.slice(0, 1).map((each) => describeProgram(each, own.root, text ?? "")),
    ...(intendedPaths.size > 0 ? [describePaths(intendedPaths)] : []),
    ...gitCommands
      .slice(0, 1)
      .map(
        ({ program, root }) =>
          `\`${program}\` would change ${printable(root)}, another checkout of this repository. This session's is ${printable(own.root)}`,
      ),
  ];
  const causes = [...intendedPaths.keys(), ...[...gitCommands, ...programs].map(({ root }) => root)];
  const message = `${lines.join("\n")}\nTo work in that checkout, cd there as a command of its own.`;
  return lines.length > 0 ? [{ message, causes, staysAccepted: text === null }] : [];
}

function describeProgram(
  { program, root, intended }: { program: string; root: string; intended: string },
  own: string,
  text: string,
): string {
  const command = toText(text);
  const isPlain =
    command.includes(root) &&
    command.length <= MAX_SUGGESTED_LENGTH &&
    /^[\w/.-]+$/.test(own) &&
    !command.includes(own);
  const wayOut = isPlain
    ? `Run it as \`${printable(command.replaceAll(root, own))}\``
    : `Run it in ${printable(intended)}`;
  return `\`${printable(program)}\` would run in ${printable(root)}, another checkout of this repository, and not on this session's code. ${wayOut}`;
}

function describePaths(intendedPaths: Map<string, string>): string {
  const [written, intended] = [intendedPaths.keys(), intendedPaths.values()].map((paths) =>
    listed([...paths].map(printable)),
  );
  const [verb, subject] = intendedPaths.size === 1 ? ["is", "it is"] : ["are", "they are"];
  return `${written} ${verb} in another checkout of this repository. In this session's ${subject} ${intended}`;
}
