import { dirname } from "node:path";
import { findCheckout } from "../checkout/checkout.ts";
import { linkedWorktrees } from "../checkout/repository.ts";
import { effectsOfKind } from "../script/effects.ts";
import { checkoutOf } from "../session/presence.ts";
import { isDirectory, isExecutable } from "../system/files.ts";
import { toBytes } from "../system/text.ts";
import type { AgentCall } from "./agent-call.ts";
import { rootAround, rootOf } from "./roots.ts";
import type { Target } from "./targets.ts";
import type { OpenCall, Trait } from "./timeline/record.ts";

// What an agent's call could write, as far as its text shows.

export function reachOf({ effects, runs }: AgentCall): OpenCall["reach"] {
  if (effectsOfKind(effects, "unknown", "unproven").length > 0)
    return typeof runs === "object" && runs.isBackground ? "background" : "anything";
  return effects.some((effect) => "checkouts" in effect) ? "git" : "targets";
}

export function traitsOf({ effects, command, runs }: AgentCall): Trait[] {
  const discards = effectsOfKind(effects, "discard").filter(({ isStashed }) => !isStashed);
  const has: Record<Trait, unknown> = {
    git: effects.some((effect) => "checkouts" in effect),
    "moves-refs": effectsOfKind(effects, "drop-ref").length,
    discards: discards.length,
    "drops-staged": discards.some(({ of }) => of.includes("staged")) || effectsOfKind(effects, "unstage").length,
    "takes-stash":
      effectsOfKind(effects, "take-stash").length ||
      effectsOfKind(effects, "discard").some(({ isRestored }) => isRestored),
    redirects: effectsOfKind(effects, "write").some(
      ({ how, program }) => how !== "append" && /^(cp|mv|tee|ln|install)$|>/.test(program),
    ),
    shreds: effects.some(({ program }) => program === "shred"),
    "only-deletes": effects.every((effect) => effect.kind === "delete" && effect.movedTo === undefined),
    "leaves-job": command?.leavesJob || (typeof runs === "object" && runs.isBackground),
  };
  return (Object.keys(has) as Trait[]).filter((trait) => has[trait]);
}

/** The session's checkout, those that its programs run in, and those whose paths it mentions. */
export function rootsOf({ session, directory, effects, command }: AgentCall, mentions: string[]): string[] {
  const { workspace } = session.record;
  // A clean-up takes its paths from `git worktree list`, so they may be any of those.
  const mayRemoveWorktrees =
    effectsOfKind(effects, "delete-unsettled").length > 0 && command?.text.includes("worktree");
  const repository = mayRemoveWorktrees ? findCheckout(directory)?.commonDirectory : undefined;
  const worktrees = repository ? linkedWorktrees(repository).map(({ root }) => root) : [];
  const home = checkoutOf(session.record) ?? [];
  const places = effects.flatMap((effect) =>
    "checkouts" in effect && effect.checkouts.length > 0 ? effect.checkouts : (effect.directory ?? []),
  );
  // Running a program that lies in a tool's own checkout, such as nvm's, writes nothing there.
  const folders = mentions.flatMap((path) =>
    isDirectory(path) ? path : isExecutable(path) && isForeign(path, workspace) ? [] : dirname(path),
  );
  return [
    ...new Set(
      [...new Set([directory, home, places, folders, worktrees].flat())].flatMap(
        (each) => rootAround(each, session.record) ?? [],
      ),
    ),
  ];
}

function isForeign(path: string, workspace: string): boolean {
  return findCheckout(dirname(path))?.commonDirectory !== findCheckout(workspace)?.commonDirectory;
}

/** A repository at the home folder is too wide for a timeline, so there the paths that git would discard are named. */
export async function targetsInHomeRepository(call: AgentCall): Promise<Target[]> {
  const targets: Target[] = [];
  for (const effect of effectsOfKind(call.effects, "discard", "drop-ref", "take-stash")) {
    const checkout = findCheckout(effect.checkouts[0] ?? call.directory);
    if (checkout === null || rootOf(checkout.root, null) !== null) continue;
    const paths =
      effect.kind === "discard" ? (await import("./discards.ts")).pathsDiscarded(effect, checkout.root) : [];
    const isNeeded = effect.kind === "discard" && !effect.isStashed;
    for (const path of paths) targets.push({ path, isNeeded });
    targets.push({ path: toBytes(checkout.commonDirectory), isNeeded: false });
  }
  return targets;
}
