import { basename, dirname } from "node:path";
import { type Checkout, findTrustedCheckout, isLinked } from "../checkout/checkout.ts";
import { effectsOfKind } from "../script/effects.ts";
import { sessionPosition } from "../session/directory.ts";
import { othersIn } from "../session/presence.ts";
import { landingPath } from "../system/landing.ts";
import { realPath } from "../system/native-files.ts";
import { isWithin } from "../system/paths.ts";
import { printable, toText } from "../system/text.ts";
import type { Collision, Judged } from "./collision.ts";
import { listed } from "./others.ts";

const LONGEST_SUGGESTED = 200;

/**
 * Writes into another checkout of the session's repository, and programs that are run there. From the main checkout, that is how an agent uses a worktree
 * that it has added itself, so there it counts only if another session is at work in it.
 */
export function strayWrites({ record, config, effects, directory, text }: Judged): Collision[] {
  // A command's own workdir may be the mistake.
  const own = findTrustedCheckout(text === null ? directory : sessionPosition(record, config).directory);
  if (own === null) return [];
  const known = new Map<string, Checkout | null>();
  const otherAt = (folder: string): Checkout | null => {
    if (!known.has(folder)) {
      const found = findTrustedCheckout(folder);
      const isOther = found?.commonDirectory === own.commonDirectory && found.root !== own.root;
      known.set(folder, isOther && (isLinked(own) || othersIn(found.root, record).length > 0) ? found : null);
    }
    return known.get(folder) ?? null;
  };
  const shared = [own.commonDirectory, ...(record.adapter.notes ?? [])];
  const pairs = new Map<string, string>();
  for (const effect of effectsOfKind(effects, "write", "delete")) {
    const follows = effect.kind === "write" && effect.how !== "replace";
    const path = follows ? landingPath(effect.path) : `${landingPath(dirname(effect.path))}/${basename(effect.path)}`;
    const other = shared.some((folder) => isWithin(path, folder)) ? null : otherAt(dirname(path));
    // A worktree that lies inside the main checkout is no file of that one's.
    if (other && findTrustedCheckout(path)?.root !== path) pairs.set(path, own.root + path.slice(other.root.length));
  }
  const gits = effectsOfKind(effects, "change-checkout").flatMap(({ program, checkouts }) =>
    program.startsWith("git worktree") ? [] : checkouts.filter(otherAt).map((root) => ({ program, root })),
  );
  // From the main checkout, a worktree that the agent has added is where it runs its tests.
  const programs = effectsOfKind(isLinked(own) && text !== null ? effects : [], "unknown").flatMap(
    ({ program, directory: place }) => {
      const real =
        place === null || program === "cdsh" || program.startsWith("git ") ? null : (realPath(place) ?? place);
      const other = real === null ? null : otherAt(real);
      return real !== null && other
        ? { program, root: other.root, meant: own.root + real.slice(other.root.length) }
        : [];
    },
  );
  const lines = [
    ...programs.slice(0, 1).map((each) => describeProgram(each, own.root, text ?? "")),
    ...(pairs.size > 0 ? [describePaths(pairs)] : []),
    ...gits
      .slice(0, 1)
      .map(
        ({ program, root }) =>
          `\`${program}\` would change ${printable(root)}, another checkout of this repository. This session's is ${printable(own.root)}`,
      ),
  ];
  const facts = [...pairs.keys(), ...[...gits, ...programs].map(({ root }) => root)];
  const message = `${lines.join("\n")}\nTo work in that checkout, cd there as a command of its own.`;
  return lines.length > 0 ? [{ message, facts, lasts: text === null }] : [];
}

function describeProgram(
  { program, root, meant }: { program: string; root: string; meant: string },
  own: string,
  text: string,
): string {
  const command = toText(text);
  const isPlain =
    command.includes(root) && command.length <= LONGEST_SUGGESTED && /^[\w/.-]+$/.test(own) && !command.includes(own);
  const wayOut = isPlain
    ? `Run it as \`${printable(command.replaceAll(root, own))}\``
    : `Run it in ${printable(meant)}`;
  return `\`${printable(program)}\` would run in ${printable(root)}, another checkout of this repository, and not on this session's code. ${wayOut}`;
}

function describePaths(pairs: Map<string, string>): string {
  const [strays, meant] = [pairs.keys(), pairs.values()].map((paths) => listed([...paths].map(printable)));
  const [verb, subject] = pairs.size === 1 ? ["is", "it is"] : ["are", "they are"];
  return `${strays} ${verb} in another checkout of this repository. In this session's ${subject} ${meant}`;
}
