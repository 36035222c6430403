import type { Checkout } from "../checkout/checkout.ts";
import { commitsNeverHad, type PushedBranch, pushedBranches } from "../checkout/pushes.ts";
import { type Effect, effectsOfKind, type Push } from "../script/effects.ts";
import { counted, printable, suggestedWord } from "../system/text.ts";
import type { Collision, Judged } from "./collision.ts";
import { listed } from "./others.ts";

const TAKERS = ["git cherry-pick", "git merge", "git rebase"];
const MOST_PICKED = 5;

/** Only what has been fetched is known. A lease does not protect that, since the fetch has renewed it. */
export function forcedPush({ text }: Judged, checkout: Checkout, effects: Effect[]): Collision[] {
  const pushes = effectsOfKind(effects, "push");
  return pushes.flatMap((push) =>
    forcedBy(push, checkout).flatMap((branch) => {
      const commits = commitsNeverHad(checkout, branch);
      const remote = branch.tracking.replace(/^refs\/remotes\//, "");
      const earlier = effects.slice(0, effects.indexOf(push)).map(({ program }) => program);
      const isNamed = [remote, ...commits.map(({ id }) => id.slice(0, 7))].some((name) => text?.includes(name));
      const takesThemIn =
        earlier.includes("git pull") || (isNamed && earlier.some((program) => TAKERS.includes(program)));
      if (commits.length === 0 || takesThemIn) return [];
      const ids = commits.map(({ id }) => id.slice(0, 10)).reverse();
      const wayOut =
        ids.length <= MOST_PICKED ? `git cherry-pick ${ids.join(" ")}` : `git merge ${suggestedWord(remote)}`;
      const titles = commits.map(
        ({ title, author }) => `${JSON.stringify(title.slice(0, 72))} by ${JSON.stringify(author)}`,
      );
      const message =
        `\`${push.program}\` would drop ${counted(commits.length, "commit")} of ${printable(remote)} that this branch never had: ` +
        `${printable(listed(titles, 3))}. To keep that work, run \`${wayOut}\` first.`;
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
