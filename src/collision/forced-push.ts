import type { Checkout } from "../checkout/checkout.ts";
import { commitsNeverHad, type PushedBranch, pushedBranches } from "../checkout/pushes.ts";
import { type Effect, effectsOfKind, type Push } from "../script/effects.ts";
import { counted, printable, suggestedWord } from "../system/text.ts";
import type { Collision, Judged } from "./collision.ts";
import { listed } from "./others.ts";

/** Only what has been fetched is known. A lease does not protect that, since the fetch has renewed it. */
export function forcedPush(_: Judged, checkout: Checkout, effects: Effect[]): Collision[] {
  const pulled = effects.findIndex(({ program }) => program === "git pull");
  const pushes = effectsOfKind(pulled < 0 ? effects : effects.slice(0, pulled), "push");
  return pushes.flatMap((push) =>
    forcedBy(push, checkout).flatMap((branch) => {
      const commits = commitsNeverHad(checkout, branch);
      if (commits.length === 0) return [];
      const remote = branch.tracking.replace(/^refs\/remotes\//, "");
      const titles = commits.map(
        ({ title, author }) => `${JSON.stringify(title.slice(0, 72))} by ${JSON.stringify(author)}`,
      );
      const message =
        `\`${push.program}\` would drop ${counted(commits.length, "commit")} of ${printable(remote)} that this branch never had: ` +
        `${printable(listed(titles, 3))}. To keep that work, run \`git rebase ${suggestedWord(remote)}\` first.`;
      return { message, facts: commits.map(({ id }) => `push\0${remote}\0${id}`) };
    }),
  );
}

function forcedBy({ remote, refspecs, force, every }: Push, checkout: Checkout): PushedBranch[] {
  if (remote === null || force === "checked-lease") return [];
  const isForced = force !== "no" || every === "ref";
  if (every) return isForced ? pushedBranches(checkout, remote, "all") : [];
  if (refspecs.length === 0) return pushedBranches(checkout, remote, isForced ? "default" : "forced-by-setting");
  // A word that the text does not settle is most often the current branch's name.
  const forced = refspecs.map((refspec) => refspec ?? "HEAD").filter((refspec) => isForced || refspec.startsWith("+"));
  return forced.length > 0 ? pushedBranches(checkout, remote, forced) : [];
}
