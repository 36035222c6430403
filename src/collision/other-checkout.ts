import { findCheckout, trustedCheckoutAt } from "../checkout/checkout.ts";
import type { Config } from "../session/config.ts";
import type { Session } from "../session/session.ts";
import { landingPath } from "../system/landing.ts";
import { dirname, isWithin } from "../system/paths.ts";
import { printable } from "../system/text.ts";
import { stopOnce } from "./stop-once.ts";

/** Before a file tool writes these absolute paths from `directory`. Throws to stop it, or returns a line to say. */
export function watchWrites(session: Session, config: Config, paths: string[], directory: string): string | null {
  const own = config.collisions === "off" ? undefined : findCheckout(directory)?.root;
  if (own === undefined) return null;
  const notes = session.record.adapter.notes ?? [];
  const strays = paths.map(landingPath).flatMap((path) => {
    const root = findCheckout(dirname(path))?.root;
    const common = root === undefined || root === own ? undefined : trustedCheckoutAt(root)?.commonDirectory;
    const isShared = common !== undefined && [common, ...notes].some((folder) => isWithin(path, folder));
    if (common === undefined || isShared || common !== trustedCheckoutAt(own)?.commonDirectory) return [];
    return `${printable(path)} is in another checkout of this repository. In this session's it is ${printable(own + path.slice(root?.length))}`;
  });
  const message = `${strays.join("\n")}\nTo work in that checkout, cd there.`;
  return strays.length > 0 ? stopOnce(session, config, message, message, true) : null;
}
