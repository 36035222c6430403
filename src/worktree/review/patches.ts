import { type ListedCheckout, revisionOf } from "../../checkout/listing.ts";
import { diffSince, uncommittedIn } from "../../checkout/uncommitted.ts";
import { type ByteString, toText } from "../../system/text.ts";
import { openFilterlessGit } from "../scratch-git.ts";

// The parts of a worktree's diff: each commit, and what is uncommitted. `flags` are `git diff`'s.

export async function uncommittedFiles(checkout: ListedCheckout): Promise<string[]> {
  using filterless = openFilterlessGit(checkout.commonDirectory);
  return (await uncommittedIn(filterless, checkout)).map((name) => toText(name as ByteString));
}

export async function uncommittedPatch(checkout: ListedCheckout, flags: string[]): Promise<string> {
  using filterless = openFilterlessGit(checkout.commonDirectory);
  const headRevision = revisionOf({ ...checkout, branch: null });
  const [head] = await filterless.lines(["rev-list", "-1", "--ignore-missing", headRevision, "--"]);
  // Before the first commit, the files are compared with the empty tree.
  const [emptyTree = ""] = head ? [] : await filterless.lines(["hash-object", "-t", "tree", "--stdin"]);
  return toText((await diffSince(filterless, checkout, head ?? emptyTree, flags)) as ByteString);
}

/** A merge is compared with its first parent. */
export async function commitPatch(
  { commonDirectory }: ListedCheckout,
  commit: string,
  flags: string[],
): Promise<string> {
  using filterless = openFilterlessGit(commonDirectory);
  const show = ["-c", "core.quotePath=false", "show", "--format=", "--diff-merges=first-parent"];
  return await filterless.run([...show, ...flags, commit, "--"], { encoding: "utf8" });
}
