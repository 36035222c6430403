import { Fzf } from "fzf";

// The filter of the lists.

export interface Row {
  key: string;
  directory: string;
  /** What the filter searches. */
  text: string;
}

/** Scoring is slow, so only this many candidates are ranked; the others follow in their own order. */
const MAX_RANKED_ROWS = 150;

/**
 * The rows that contain every word of the query, best first. Only if there is none may a word be an abbreviation, since
 * in long texts a few letters in order match nearly every row.
 */
export function filterRows<Each extends Pick<Row, "text">>(rows: Each[], query: string): Each[] {
  const words = wordsOf(query);
  if (words.length === 0) return rows;
  const rowsWhere = (matches: (text: string, word: string) => boolean): Each[] =>
    rows.filter(({ text }) => words.every((word) => matches(text.toLowerCase(), word)));
  const literal = rowsWhere((text, word) => text.includes(word));
  return ranked(literal.length > 0 ? literal : rowsWhere((text, word) => positionsOf(word, text).length > 0), words);
}

/** Where the query matches, as indexes into `text`. */
export function matchPositions(text: string, query: string): Set<number> {
  return new Set(wordsOf(query).flatMap((word) => positionsOf(word, text.toLowerCase())));
}

/** Where `word` stands in `text`, or else its letters in order within one of the text's words. Empty if nowhere. */
function positionsOf(word: string, text: string): number[] {
  const start = text.indexOf(word);
  if (start >= 0) return Array.from({ length: word.length }, (_, at) => start + at);
  let positions: number[] = [];
  for (let at = 0; at < text.length; at++) {
    if (text[at] === " ") positions = [];
    else if (text[at] === word[positions.length]) positions.push(at);
    if (positions.length === word.length) return positions;
  }
  return [];
}

/** Ties keep their order. */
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
