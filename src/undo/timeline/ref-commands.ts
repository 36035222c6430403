import type { GitLoss, RefMove } from "./record.ts";

// The git commands that put branches, tags and HEAD back. Undo prints them, and never runs them.

/** A reference that was not dropped and lost no commit counts only if files changed with it, since undo will take those back. */
export function refRestoringCommands(
  allMoves: (RefMove & { repository: string })[],
  hasChangedFiles: () => boolean,
): GitLoss[] {
  const movesByRef = Map.groupBy(
    allMoves,
    ({ repository, ref, checkout }) => `${ref === "HEAD" ? checkout : repository}\0${ref}`,
  );
  const netMoves = [...movesByRef.values()].map((ofRef) => ({
    ...(ofRef.at(-1) as (typeof allMoves)[number]),
    from: ofRef[0]?.from ?? null,
    isLoss: ofRef.some(({ isLossy, isDropped }) => isLossy || isDropped),
  }));
  return netMoves.flatMap(({ repository, ref, from, to, checkout, isLoss }): GitLoss[] => {
    if (from === null || from === to) return [];
    const isCheckedOutOrDeleted = checkout !== null || to === null;
    if (!isLoss && !(isCheckedOutOrDeleted && hasChangedFiles())) return [];
    const root = checkout ?? repository.replace(/\/\.git$/, "");
    const isSwitched =
      ref !== "HEAD" &&
      netMoves.some((each) => each.ref === "HEAD" && each.checkout === checkout && each.from !== each.to);
    // With the files back as they were, only HEAD and the index have to follow.
    if (from.startsWith("refs/")) return [["symbolic-ref", "HEAD", from], ["reset"]].map((args) => ({ root, args }));
    if (ref === "HEAD") return [{ root, args: ["switch", "--detach", from], object: from }];
    if (checkout !== null)
      return [{ root, args: isSwitched ? ["update-ref", ref, from] : ["reset", from], object: from }];
    const verb = ref.startsWith("refs/tags/") ? "tag" : "branch";
    const name = ref.replace(/^refs\/\w+\//, "");
    return [{ root, args: [verb, ...(to ? ["-f"] : []), name, from], object: from }];
  });
}
