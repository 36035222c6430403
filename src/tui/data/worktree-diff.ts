import { Branches } from "../../checkout/bases.ts";
import { askGit } from "../../checkout/git.ts";
import { type ListedCheckout, listCheckouts, revisionOf } from "../../checkout/listing.ts";
import { diffSince } from "../../checkout/uncommitted.ts";
import { CdshError } from "../../system/errors.ts";
import { counted } from "../../system/text.ts";
import { type Review, readCommits, reviewOf } from "../../worktree/review/list.ts";
import { commitPatch, uncommittedFiles, uncommittedPatch } from "../../worktree/review/patches.ts";
import { openFilterlessGit } from "../../worktree/scratch-git.ts";
import { BLANK, MAX_PATCH_LINES, patchLines, truncated } from "./patch-lines.ts";
import { type Diff, type DiffLine, MESSAGE_INDENT, type ReviewPart } from "./protocol.ts";

// Reads a checkout's commits and diff for display. This file runs in the helper process.

type Commit = Review["commits"][number];

const DIFF_FLAGS = ["--stat=76", "--patch"];

export async function worktreeDiff(repository: string, root: string, part: ReviewPart): Promise<Diff> {
  const checkout = listCheckouts(repository).find((each) => each.root === root);
  if (!checkout) throw new CdshError("the repository no longer lists this worktree.");
  const flags = part === "all" ? DIFF_FLAGS : ["--no-patch"];
  const { commits, patch } = (await unpushedReview(checkout, flags)) ?? (await reviewOf(checkout, flags));
  const uncommitted = await uncommittedFiles(checkout);
  const uncommittedTitle = `Uncommitted: ${counted(uncommitted.length, "file")}`;
  const parts: Diff["parts"] = [
    { part: "all", title: "All changes" },
    ...(uncommitted.length > 0 ? [{ part: "uncommitted" as const, title: uncommittedTitle }] : []),
    ...commits.map((commit) => ({ part: { commit: commit.id }, title: titleOf(commit) })),
  ];

  if (part === "uncommitted") return { parts, lines: linesOf([], await uncommittedPatch(checkout, DIFF_FLAGS)) };
  if (part !== "all") {
    const intro = commits.filter(({ id }) => id === part.commit).flatMap(commitLines);
    return { parts, lines: linesOf(intro, await commitPatch(checkout, part.commit, DIFF_FLAGS)) };
  }
  const intro = commits.flatMap(commitLines);
  if (uncommitted.length > 0) intro.unshift({ kind: "heading", text: uncommittedTitle });
  return { parts, lines: linesOf(intro, patch.toString(), uncommitted) };
}

/** The main checkout's branch usually has no base, so it is compared with its upstream. Null for any other checkout. */
async function unpushedReview(checkout: ListedCheckout, flags: string[]): Promise<Review | null> {
  const { isMain, branch, commonDirectory } = checkout;
  if (!isMain || branch === null) return null;
  const branches = new Branches(commonDirectory);
  const upstream = branches.local.get(branch)?.upstream;
  if (!upstream || !branches.baseOf(branch).isAssumed) return null;
  const fork = askGit(commonDirectory, ["merge-base", upstream, revisionOf(checkout)])?.trim();
  if (!fork) return null;
  using filterless = openFilterlessGit(commonDirectory);
  const ids = await filterless.lines(["rev-list", `${upstream}..${revisionOf(checkout)}`, "--"]);
  const patch = Buffer.from(await diffSince(filterless, checkout, fork, flags), "latin1");
  return { commits: await readCommits(filterless, ids), patch };
}

function linesOf(intro: DiffLine[], patch: string, uncommitted: string[] = []): DiffLine[] {
  const texts = patch === "" ? [] : patch.replace(/\n$/, "").split("\n", MAX_PATCH_LINES);
  const lines = patchLines(texts, new Set(uncommitted));
  return truncated(intro.length > 0 ? [...intro, BLANK, ...lines] : lines, "cdsh worktree diff");
}

function titleOf({ id, message }: Commit): string {
  return `${id.slice(0, 7)} ${message.trim().split("\n")[0]}`;
}

function commitLines(commit: Commit): DiffLine[] {
  const body = commit.message.trim().split("\n").slice(1).filter(Boolean);
  return [
    { kind: "heading", text: `${titleOf(commit)} (${commit.author})` },
    ...body.map((line): DiffLine => ({ kind: "message", text: MESSAGE_INDENT + line })),
  ];
}
