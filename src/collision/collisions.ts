import { type Checkout, findCheckout } from "../checkout/checkout.ts";
import type { Effect } from "../script/effects.ts";
import type { Config } from "../session/config.ts";
import { FILES, hashedName } from "../session/locations.ts";
import { hasAdapter } from "../session/record.ts";
import type { Session } from "../session/session.ts";
import { folderOfSession } from "../session/state-folder.ts";
import { CdshError } from "../system/errors.ts";
import { afterEffects, changedBranch, lookAtBranch } from "./changed-branch.ts";
import { strayWrites } from "./other-checkout.ts";
import { removedCheckouts, sharedCheckout } from "./shared-checkout.ts";
import { foreignStash } from "./stash.ts";

export interface JudgedCall {
  session: Session;
  config: Config;
  directory: string;
  effects: Effect[];
  /** The command. Null for a file tool. */
  text: string | null;
}

const REMEMBERED_MS = 30 * 60_000;

/** Throws to stop a call that would harm others' work, or returns a line to say. */
export function judgeCollisions(call: JudgedCall): string | null {
  const { session, directory, effects, text } = call;
  const { record } = session;
  if (text === null) {
    const message = strayWrites(record, effects, directory);
    return message && stopOnce(call, message, message, true);
  }
  const groups = byCheckout(effects, directory);
  const messages = groups.flatMap(([checkout, its]) => [
    sharedCheckout(record, checkout, its),
    changedBranch(record, checkout, its),
    foreignStash(record, checkout, its),
  ]);
  const message = [...new Set([...removedCheckouts(record, effects, directory), ...messages])]
    .filter(Boolean)
    .join("\n");
  const line = message ? stopOnce(call, `${directory}\0${text}`, message) : null;
  for (const [checkout, its] of groups) lookAtBranch(record, checkout, (seen) => afterEffects(seen, its));
  return line;
}

/** The checkout where the call starts is always among them. What runs in a place that is not known may run there. */
function byCheckout(effects: Effect[], start: string): [Checkout, Effect[]][] {
  const groups = new Map<string, [Checkout, Effect[]]>();
  const effectsIn = (directory: string): Effect[] | undefined => {
    const checkout = findCheckout(directory);
    if (checkout && !groups.has(checkout.root)) groups.set(checkout.root, [checkout, []]);
    return groups.get(checkout?.root ?? "")?.[1];
  };
  effectsIn(start);
  const directoryOf = (effect: Effect): string =>
    ("checkouts" in effect && effect.checkouts[0]) || effect.directory || start;
  const found = new Map<string, Effect[] | undefined>();
  for (const effect of effects) {
    const directory = directoryOf(effect);
    if (!found.has(directory)) found.set(directory, effectsIn(directory));
    found.get(directory)?.push(effect);
  }
  return [...groups.values()];
}

/**
 * Throws the first time that a call collides, where a model reads why. Otherwise it returns the line to say, or null
 * when the same call has been stopped before. A `lasting` call is then let through from there on.
 */
function stopOnce({ session, config }: JudgedCall, key: string, message: string, lasting = false): string | null {
  if ((config.collisions ?? (hasAdapter(session.record) ? "stop" : "tell")) === "tell") return message;
  const [marks, mark] = [folderOfSession(session.id, FILES.git), `stopped-${hashedName(key)}`];
  const wasStopped = Date.now() - (marks.modifiedAt(mark) ?? 0) < REMEMBERED_MS;
  if (!wasStopped || !lasting) marks.remove(mark);
  if (wasStopped) return null;
  // A stop that cannot be remembered would be for good.
  if (!marks.touch(mark)) return message;
  throw new CdshError(`${message}\nIf this is meant, the same call again will run.`);
}
