import type { GitLoss, RefMove } from "./record.ts";

// The git commands that put branches, tags and HEAD back. Undo prints them, and never runs them.

/** A reference that lost no commit counts only if files changed with it, since undo will take those back. */
export function commandsFor(all: (RefMove & { repository: string })[], hasFiles: () => boolean): GitLoss[] {
  const runs = Map.groupBy(all, ({ repository, ref, checkout }) => `${ref === "HEAD" ? checkout : repository}\0${ref}`);
  const moves = [...runs.values()].map((run) => ({
    ...(run.at(-1) as (typeof all)[number]),
    from: run[0]?.from ?? null,
    isLossy: run.some(({ isLossy }) => isLossy),
  }));
  return moves.flatMap(({ repository, ref, from, to, checkout, isLossy }): GitLoss[] => {
    if (from === null || from === to || !(isLossy || ((checkout !== null || to === null) && hasFiles()))) return [];
    const root = checkout ?? repository.replace(/\/\.git$/, "");
    const isSwitched =
      ref !== "HEAD" &&
      moves.some((each) => each.ref === "HEAD" && each.checkout === checkout && each.from !== each.to);
    // With the files back as they were, only HEAD and the index have to follow.
    if (from.startsWith("refs/")) return [["symbolic-ref", "HEAD", from], ["reset"]].map((args) => ({ root, args }));
    if (ref === "HEAD") return [{ root, args: ["switch", "--detach", from], object: from }];
    if (checkout !== null)
      return [{ root, args: isSwitched ? ["update-ref", ref, from] : ["reset", from], object: from }];
    const [verb, name] = [ref.startsWith("refs/tags/") ? "tag" : "branch", ref.replace(/^refs\/\w+\//, "")];
    return [{ root, args: [verb, ...(to ? ["-f"] : []), name, from], object: from }];
  });
}
