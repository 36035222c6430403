import { type Listed, tipOf } from "../checkout/listing.ts";
import { diffSince, uncommittedIn } from "../checkout/uncommitted.ts";
import { type ByteString, toText } from "../system/text.ts";
import { readerOf } from "./standing.ts";

// The parts of a worktree's diff: each commit, and what is uncommitted. `flags` are `git diff`'s.

export async function uncommittedFiles(checkout: Listed): Promise<string[]> {
  using reader = readerOf(checkout.commonDirectory);
  return (await uncommittedIn(reader, checkout)).map((name) => toText(name as ByteString));
}

export async function uncommittedPatch(checkout: Listed, flags: string[]): Promise<string> {
  using reader = readerOf(checkout.commonDirectory);
  const [head] = await reader.lines(["rev-list", "-1", "--ignore-missing", tipOf({ ...checkout, branch: null }), "--"]);
  const [emptyTree = ""] = head ? [] : await reader.lines(["hash-object", "-t", "tree", "--stdin"]);
  return toText((await diffSince(reader, checkout, head ?? emptyTree, flags)) as ByteString);
}

/** A merge is compared with its first parent. */
export async function commitPatch({ commonDirectory }: Listed, commit: string, flags: string[]): Promise<string> {
  using reader = readerOf(commonDirectory);
  const show = ["-c", "core.quotePath=false", "show", "--format=", "--diff-merges=first-parent"];
  return await reader.run([...show, ...flags, commit, "--"], { encoding: "utf8" });
}
