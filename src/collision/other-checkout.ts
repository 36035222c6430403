import { findTrustedCheckout } from "../checkout/checkout.ts";
import { type Effect, effectsOfKind } from "../script/effects.ts";
import type { SessionRecord } from "../session/record.ts";
import { dirname, isWithin } from "../system/paths.ts";
import { printable } from "../system/text.ts";

/** Writes into another checkout of the repository that `directory` is in. */
export function strayWrites({ adapter }: SessionRecord, effects: Effect[], directory: string): string | null {
  const own = findTrustedCheckout(directory);
  if (own === null) return null;
  const strays = effectsOfKind(effects, "write").flatMap(({ path }) => {
    const other = findTrustedCheckout(dirname(path));
    const isShared = [own.commonDirectory, ...(adapter.notes ?? [])].some((folder) => isWithin(path, folder));
    if (other?.commonDirectory !== own.commonDirectory || other.root === own.root || isShared) return [];
    return `${printable(path)} is in another checkout of this repository. In this session's it is ${printable(own.root + path.slice(other.root.length))}`;
  });
  return strays.length > 0 ? `${strays.join("\n")}\nTo work in that checkout, cd there.` : null;
}
