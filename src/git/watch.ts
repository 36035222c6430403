import { findCheckout } from "../checkout/checkout.ts";
import { isInert, lookAtBranch } from "../collision/changed-branch.ts";
import type { Config } from "../session/config.ts";
import type { Session } from "../session/session.ts";

const JOINERS = [";", "&", "|", "(", "`", "\n"];

/** Before each command. Throws to stop it, or returns a line to say. The script holds one character a byte. */
export async function watchCommand(
  session: Session,
  config: Config,
  script: string,
  start: string,
): Promise<string | null> {
  if (config.collisions === "off") return null;
  if (!mayCollide(script)) {
    const isOne = !JOINERS.some((mark) => script.includes(mark));
    noteCall(session, start, isOne && isInert(script.split(" ", 1)[0] ?? ""));
    return null;
  }
  const { collisions, remember } = (await import("../collision/collisions.ts")).readCollisions(
    session.record,
    script,
    start,
  );
  const message = collisions.join("\n");
  const line = message
    ? (await import("../collision/stop-once.ts")).stopOnce(session, config, `${start}\0${script}`, message)
    : null;
  remember();
  return line;
}

/** Also at a turn's end, after which a change of branch is not the session's. */
export function noteCall({ record }: Session, directory: string, isHarmless: boolean): void {
  const checkout = findCheckout(directory);
  if (checkout) lookAtBranch(record, checkout, (note) => ({ ...note, reach: isHarmless ? "no" : "maybe" }));
}

/** A pattern is compiled when it is first used, which costs more than these searches. */
function mayCollide(script: string): boolean {
  return ["git", "rm", "mv", "gh "].some((word) => script.includes(word)) && /\b(git|rm|mv|gh)['"]?\s/.test(script);
}
