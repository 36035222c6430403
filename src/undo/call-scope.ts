import { dirname } from "node:path";
import { findCheckout } from "../checkout/checkout.ts";
import { linkedWorktrees } from "../checkout/repository.ts";
import { effectsOfKind } from "../script/effects.ts";
import { checkoutOf } from "../session/activity/presence.ts";
import { isDirectory, isExecutable } from "../system/files.ts";
import { toBytes } from "../system/text.ts";
import type { AgentCall } from "./agent-call.ts";
import { rootForSession, rootOf } from "./roots.ts";
import type { Target } from "./targets.ts";
import type { OpenCall, Trait } from "./timeline/record.ts";

// What an agent's call could write, as far as its text shows.

/** Which paths the call can write. Here and below, an effect that has `checkouts` is that of a git command. */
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

/** The roots of the session's checkout, of those that the call's programs run in, and of those that it mentions. */
export function rootsOf({ session, directory, effects, command }: AgentCall, mentions: string[]): string[] {
  const { workspace } = session.record;
  // A deletion of unknown paths may take them from `git worktree list`, so it could hit any worktree.
  const mayRemoveWorktrees =
    effectsOfKind(effects, "delete-unsettled").length > 0 && command?.text.includes("worktree");
  const repository = mayRemoveWorktrees ? findCheckout(directory)?.commonDirectory : undefined;
  const worktrees = repository ? linkedWorktrees(repository).map(({ root }) => root) : [];
  const sessionCheckout = checkoutOf(session.record) ?? [];
  const workingFolders = effects.flatMap((effect) =>
    "checkouts" in effect && effect.checkouts.length > 0 ? effect.checkouts : (effect.directory ?? []),
  );
  // Running a program that lies in a tool's own checkout, such as nvm's, writes nothing there.
  const mentionedFolders = mentions.flatMap((path) => {
    if (isDirectory(path)) return path;
    return isExecutable(path) && isInOtherRepository(path, workspace) ? [] : dirname(path);
  });
  const folders = new Set([directory, sessionCheckout, workingFolders, mentionedFolders, worktrees].flat());
  return [...new Set([...folders].flatMap((each) => rootForSession(each, session.record) ?? []))];
}

function isInOtherRepository(path: string, workspace: string): boolean {
  return findCheckout(dirname(path))?.commonDirectory !== findCheckout(workspace)?.commonDirectory;
}

/** The paths that git would discard in a repository at the home folder, which is too wide to have a timeline. */
export async function targetsInHomeRepository(call: AgentCall): Promise<Target[]> {
  const targets: Target[] = [];
  for (const effect of effectsOfKind(call.effects, "discard", "drop-ref", "take-stash")) {
    const checkout = findCheckout(effect.checkouts[0] ?? call.directory);
    if (checkout === null || rootOf(checkout.root, null) !== null) continue;
    if (effect.kind === "discard") {
      const { pathsDiscarded } = await import("./discards.ts");
      for (const path of pathsDiscarded(effect, checkout.root)) targets.push({ path, isNeeded: !effect.isStashed });
    }
    targets.push({ path: toBytes(checkout.commonDirectory), isNeeded: false });
  }
  return targets;
}
