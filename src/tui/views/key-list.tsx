import type { ReactElement } from "react";
import { type State, VIEW_NAMES, type View } from "../state/state.ts";
import { span } from "../text.ts";
import { Lines } from "./lines.tsx";

/** A key with no `views` works in all of them. */
type KeyHelp = [key: string, meaning: string, views?: View[]];

const LIST_KEYS: KeyHelp[] = [
  ["text", "filter the rows; ^W erases a word, and ^U all"],
  ["↑ ↓", "select"],
  ["← →", "go to the next view, of the selected row"],
  ["enter", "show the diff", ["work", "changes"]],
  ["enter", "open the session's history", ["sessions"]],
  ["enter", "move the session to the directory", ["history"]],
  ["./ ../ / ~/", "type a path; tab completes it", ["history"]],
  ["^L", "land the branch on its base", ["work"]],
  ["^X", "remove the worktree", ["work"]],
  ["+", "make a worktree", ["work"]],
  ["^Z", "undo the change", ["changes"]],
  ["^Z", "list its changes, to undo one", ["work", "sessions", "history"]],
  ["!", "open your shell in its directory, and come back"],
  ["^Y", "leave, and print the command that resumes its conversation"],
  ["-", "move its session to the previous directory"],
  ["^F", "let its session write only in its checkout, or clear that guard"],
  ["^X", "forget a session that has ended", ["sessions", "history"]],
  ["^O", "make the directory the session's workspace", ["work", "sessions", "history"]],
  ["^T", "review a request to change a workspace"],
  ["^R", "list the sessions of all projects", ["work", "changes", "history"]],
  ["esc", "quit"],
];

const PAGER_KEYS: KeyHelp[] = [
  ["↑ ↓ j k", "scroll a line"],
  ["space b", "scroll a page down or up"],
  ["g G", "go to the start or the end"],
  ["f", "list the files"],
  ["[ ]", "go to the previous or next file"],
  ["c", "list the commits, and what is uncommitted, to read one alone", ["work"]],
  ["< >", "go to the previous or next of those", ["work"]],
  ["/", "search"],
  ["n N", "go to the next or previous match"],
  ["^L", "land the branch on its base", ["work"]],
  ["^Z", "undo the change", ["changes"]],
  ["!", "open your shell in its directory, and come back"],
  ["esc q", "go back"],
];

/** What `?` shows. */
export function KeyList({ state: { view, pager, dialogSize: size } }: { state: State }): ReactElement {
  const lines = (pager ? PAGER_KEYS : LIST_KEYS)
    .filter(([, , views]) => views?.includes(view) ?? true)
    .map(([key, meaning]) => [span(`  ${key.padEnd(13)}`, "strong"), span(meaning)]);
  const place = pager ? "the diff" : VIEW_NAMES[view];
  const title = [span(`  Keys in ${place}`, "accent"), span("  any key goes back", "quiet")];
  return <Lines lines={[title, ...lines]} width={size.columns} height={Math.min(size.rows, lines.length + 1)} />;
}
