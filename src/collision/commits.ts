import type { Checkout } from "../checkout/checkout.ts";
import { commitNamed, headCommit, headMoves } from "../checkout/refs.ts";
import { type Effect, effectsOfKind } from "../script/effects.ts";
import { FILES, hashedName } from "../session/locations.ts";
import { ancestorsOf, othersIn } from "../session/presence.ts";
import type { SessionRecord } from "../session/record.ts";
import { folderOfSession } from "../session/state-folder.ts";
import { parseObject } from "../system/json.ts";
import type { Collision, Judged } from "./collision.ts";
import { sessionName } from "./others.ts";

// Agents commit under the user's name, so git cannot say whose a commit is. Each call that may commit notes where HEAD
// was, and the reflog shows what came next.

interface Note {
  by: string;
  head: string | null;
  at: number;
  /** How many runs of `git commit` the call has. */
  commits: number;
  /** It also merges, rebases or picks. */
  makesMore: boolean;
}

const NOTES_KEPT = 50;
/** Hooks, and a question to the user, may come between a call and its commit. */
const LONGEST_CALL_S = 600;
const MAKES_COMMIT = /^(cherry-pick|revert|am)\b|^[^:]*\((pick|reword|squash|fixup|edit|continue)\)|^[^:]*: Merge made/;

export function noteCommits(record: SessionRecord, checkout: Checkout, effects: Effect[]): void {
  const writes = effectsOfKind(effects, "write-history").filter(({ rewrite }) => rewrite?.how !== "reset");
  if (writes.length === 0) return;
  const commits = writes.filter(({ isCommit }) => isCommit).length;
  const note = {
    by: record.id,
    head: headCommit(checkout),
    at: Date.now() / 1000,
    commits,
    makesMore: commits < writes.length,
  };
  const notes = [...notesOf(keeperOf(record), checkout), note].slice(-NOTES_KEPT);
  folderOfSession(keeperOf(record), FILES.git).writeLine(fileFor(checkout), JSON.stringify({ notes }));
}

/** The session that made each of the checkout's latest commits, where it is one of these or their subagents. */
export function makersOfCommits(checkout: Checkout, sessions: SessionRecord[]): Map<string, string> {
  const notes = [...new Set(sessions.map(keeperOf))].flatMap((id) => notesOf(id, checkout));
  const moves = notes.length > 0 ? headMoves(checkout) : [];
  const makers = new Map<string, string>();
  // A later note of the same HEAD means that the earlier call made nothing.
  for (const { by, head, at, makesMore, ...note } of notes.sort((a, b) => a.at - b.at)) {
    const last = moves.findLastIndex(
      (move, index) => move.commit === head && move.at <= at && (moves[index + 1]?.at ?? 0) >= Math.floor(at),
    );
    let left = note.commits;
    for (const move of last < 0 && head !== null ? [] : moves.slice(last + 1)) {
      const isCommit = move.reason.startsWith("commit");
      if (move.at > at + LONGEST_CALL_S || (isCommit && left-- === 0)) break;
      if (isCommit || (makesMore && MAKES_COMMIT.test(move.reason))) makers.set(move.commit, by);
    }
  }
  return makers;
}

/** Another live session's commit. */
export function amendedCommit({ record }: Judged, checkout: Checkout, effects: Effect[]): Collision[] {
  const moves = effectsOfKind(effects, "write-history", "switch");
  const at = moves.findIndex((move) => move.kind === "write-history" && move.rewrite?.how === "amend");
  const others = at < 0 ? [] : othersIn(checkout.root, record);
  // After a commit or a switch HEAD is another, and only a reset says which.
  const earlier = moves[at - 1];
  const reset =
    at === 1 && earlier?.kind === "write-history" && earlier.rewrite?.how === "reset" && earlier.rewrite.base;
  const head = others.length === 0 ? null : reset ? commitNamed(checkout, reset) : at === 0 && headCommit(checkout);
  const maker = head && makersOfCommits(checkout, [record, ...others]).get(head);
  if (!maker || !others.some(({ id }) => id === maker)) return [];
  const message = `\`git commit --amend\` would rewrite ${head.slice(0, 7)}, a commit of the session ${sessionName(maker)}. Make a new commit instead.`;
  return [{ message, facts: [head] }];
}

/** A subagent's commits outlast it. */
function keeperOf(record: SessionRecord): string {
  return (ancestorsOf(record).at(-1) ?? record).id;
}

function notesOf(id: string, checkout: Checkout): Note[] {
  const notes = parseObject(folderOfSession(id, FILES.git).readLine(fileFor(checkout)))?.notes;
  return Array.isArray(notes) ? notes : [];
}

function fileFor({ root }: Checkout): string {
  return `commits-${hashedName(root)}`;
}
