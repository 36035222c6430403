import { Fzf } from "fzf";

// The fuzzy filter of the lists.

export interface Row {
  key: string;
  directory: string;
  /** What the filter searches. */
  text: string;
}

/** Scoring is slow, so only this many candidates are ranked; the others follow in their own order. */
const MAX_RANKED_ROWS = 150;

/** The rows that match every word of the query, best first. Ties keep their order. */
export function filterRows<Each extends Pick<Row, "text">>(rows: Each[], query: string): Each[] {
  const words = wordsOf(query);
  if (words.length === 0) return rows;
  const literal: Each[] = [];
  const scattered: Each[] = [];
  for (const row of rows) {
    const text = row.text.toLowerCase();
    if (words.every((word) => text.includes(word))) literal.push(row);
    else if (words.every((word) => isSubsequence(word, text))) scattered.push(row);
  }
  return [...ranked(literal, words), ...ranked(scattered, words)];
}

/** Where the query matches, as indexes into `text`. */
export function matchPositions(text: string, query: string): Set<number> {
  const words = wordsOf(query);
  if (words.length === 0) return new Set();
  const finder = new Fzf([text], { casing: "case-insensitive", normalize: false });
  return new Set(words.flatMap((word) => [...(finder.find(word)[0]?.positions ?? [])]));
}

function ranked<Each extends Pick<Row, "text">>(rows: Each[], words: string[]): Each[] {
  const head = rows.slice(0, MAX_RANKED_ROWS).map((row) => ({ row, score: 0 }));
  const finder = new Fzf(head, {
    selector: ({ row }) => row.text,
    casing: "case-insensitive",
    normalize: false,
    fuzzy: "v1",
    // Matches from the end, where paths differ most.
    forward: false,
    sort: false,
  });
  for (const word of words) for (const { item, score } of finder.find(word)) item.score += score;
  return [...head.sort((a, b) => b.score - a.score).map(({ row }) => row), ...rows.slice(MAX_RANKED_ROWS)];
}

function wordsOf(query: string): string[] {
  return query.normalize().toLowerCase().split(" ").filter(Boolean);
}

function isSubsequence(word: string, text: string): boolean {
  let at = 0;
  for (const character of word) {
    at = text.indexOf(character, at) + 1;
    if (at === 0) return false;
  }
  return true;
}
