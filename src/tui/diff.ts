// What the helper process is asked for a diff, and what it answers.

/** Of a worktree: all that it holds beyond its base, only what is uncommitted, or one commit. */
export type ReviewPart = "all" | "uncommitted" | { commit: string };

export type DiffQuery =
  { kind: "work-diff"; repository: string; root: string; part: ReviewPart } | { kind: "change-diff"; id: number };

export interface DiffLine {
  /** `file` starts a file's part, and its text is the path. `message` is a commit message's body. */
  kind: "heading" | "message" | "remark" | "file" | "hunk" | "added" | "removed" | "plain";
  text: string;
  /** For a file, such as "new" or "uncommitted". */
  labels?: string[];
}

export interface Diff {
  lines: DiffLine[];
  /** Those that the worktree has. A change has none. */
  parts: { part: ReviewPart; title: string }[];
}
