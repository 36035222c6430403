import type { AgentProcess } from "../../session/activity/agent-processes.ts";
import type { Change } from "../../undo/timeline/changes.ts";
import type { CheckoutSummary } from "../../worktree/review/list.ts";

// What the TUI asks its helper process, `cdsh ui --answer`, and what that answers.

export type ChangeScope = { session: string } | { repository: string; root: string };

export type HelperQuery =
  /**
   * Asks for each checkout's counts of uncommitted files and commits. `skipped` are checkouts that did not answer
   * before. The helper ignores `roots`, which only makes the query differ when a checkout comes or goes.
   */
  | { kind: "holdings"; repository: string; roots: string[]; skipped: string[] }
  | { kind: "processes" }
  | { kind: "fenced"; sessions: string[] }
  | { kind: "changes"; scope: ChangeScope }
  | DiffQuery;

export interface ChangeSummary extends Pick<Change, "id" | "at" | "session" | "undoneBy" | "directory"> {
  command: string;
  /** The start of the prompt that the agent was answering. */
  prompt?: string;
  /** The first few paths. */
  files: string[];
  counts: Partial<Record<"added" | "changed" | "deleted", number>>;
}

/** By the query's kind. Each answer is one line of the helper's output. */
export interface Answers {
  holdings: [root: string, summary: CheckoutSummary];
  processes: AgentProcess[];
  fenced: string[];
  changes: ChangeSummary[];
  "work-diff": Diff;
  "change-diff": Diff;
}

/** Which diff of a worktree to show: everything since its base, only what is uncommitted, or one commit. */
export type ReviewPart = "all" | "uncommitted" | { commit: string };

export type DiffQuery =
  { kind: "work-diff"; repository: string; root: string; part: ReviewPart } | { kind: "change-diff"; id: number };

/** Puts a commit message's body under its subject, which follows the short id. */
export const MESSAGE_INDENT: string = " ".repeat(8);

export interface DiffLine {
  /** `file` starts a file's part, and its text is the path. `message` is a commit message's body. */
  kind: "heading" | "message" | "remark" | "file" | "hunk" | "added" | "removed" | "plain";
  text: string;
  /** For a file, such as "new" or "uncommitted". */
  labels?: string[];
}

export interface Diff {
  lines: DiffLine[];
  /** The other diffs of the worktree that the user can pick, such as each commit. A change has none. */
  parts: { part: ReviewPart; title: string }[];
}
