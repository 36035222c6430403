import type { Checkout } from "../checkout/checkout.ts";
import { settingsOf } from "../checkout/git.ts";
import { type Effect, effectsOfKind } from "../script/effects.ts";
import type { CheckedCall, Collision } from "./collision.ts";

const PURPOSES: Record<string, string> = {
  "cdsh.check": "the check of every landing",
  "cdsh.setup": "run in every new worktree",
  "cdsh.teardown": "run before any worktree is removed",
};

/** A change to a project's check, set-up or teardown, which also run in the user's own terminal, outside any sandbox. */
export function changedProjectCommand(_: CheckedCall, { root }: Checkout, effects: Effect[]): Collision[] {
  return effectsOfKind(effects, "configure").flatMap(({ key, value }) => {
    // The key `cdsh` means that the whole section is removed or renamed.
    const keys = Object.keys(PURPOSES).filter((each) => each === key || key === "cdsh");
    const current = keys.length > 0 ? settingsOf(root, "^cdsh\\.") : null;
    return keys
      .filter((each) => current?.get(each) !== value)
      .map((each) => ({
        message: `\`git config\` would change ${each}, which is ${PURPOSES[each]}, for the user and all agents. Ask the user first.`,
        harmKeys: [`${each}\0${value}`],
      }));
  });
}
