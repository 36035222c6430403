import type { ListedCheckout } from "../checkout/listing.ts";
import { sessionName } from "../collision/others.ts";
import { activityOf, liveIn } from "../session/activity/presence.ts";
import { homeDirectory, withTilde } from "../system/paths.ts";
import { printable } from "../system/text.ts";
import { type CheckoutSummary, mergedLabel } from "../worktree/review/list.ts";
import { tableText } from "./table.ts";

// What `cdsh worktree list` prints.

type Row = ListedCheckout & CheckoutSummary;

const HEADINGS = ["BRANCH", "BASE", "CHANGED", "AHEAD", "BEHIND", "UNPUSHED", "STATE", "PATH", "AGENTS"];

export function checkoutAsJson(row: Row): object {
  const { branch, base, root: path, changed, ahead, behind, state } = row;
  const sessions = liveIn(path).map(({ id }) => id);
  const unpushed = row.hasUpstream ? row.unpushed : null;
  return { branch, base, path, sessions, changed, ahead, behind, unpushed, merged: row.mergedInto !== null, state };
}

/** A table that is wider than `width` loses its paths first, since a worktree can be named by its branch. */
export function checkoutTable(rows: Row[], width?: number): string {
  const table = [HEADINGS, ...rows.map(cellsOf)];
  const whole = tableText(table);
  if (!width || whole.split("\n").every((line) => Bun.stringWidth(line) <= width)) return whole;
  const withoutPaths = table.map((cells) => cells.toSpliced(HEADINGS.indexOf("PATH"), 1));
  return tableText(withoutPaths, width);
}

function cellsOf(row: Row): string[] {
  const count = (number: number | null): string => (number === 0 ? "-" : String(number ?? "?"));
  const agents = liveIn(row.root).map((record) => `${sessionName(record.id)} ${activityOf(record)}`);
  return [
    printable(row.branch ?? "(detached)"),
    printable(row.base ?? "-"),
    ...[row.changed, row.ahead, row.behind].map(count),
    String(row.unpushed ?? "-"),
    printable([row.state, mergedLabel(row)].filter(Boolean).join(", ") || "-"),
    printable(withTilde(row.root, homeDirectory())),
    agents.join(", ") || "-",
  ];
}
