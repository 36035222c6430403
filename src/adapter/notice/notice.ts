// The notice, which tells the model where it works, as a list of facts, so that a model is told only those that it
// lacks. Plugins bundle this file, so it imports nothing.

export interface Fact {
  /** A model that has been given one fact with this id needs no other. */
  id: string;
  /** Starts with the space or the newline that joins it to the text before. */
  text: string;
}

export interface Notice {
  /** The sentence that names the working directory. */
  opening: string;
  /** Empty when there is nothing to say. */
  facts: Fact[];
}

export function noticeText({ opening, facts }: Notice): string {
  return facts.length === 0 ? "" : opening + facts.map(({ text }) => text).join("");
}

/**
 * The opening sentence and the new facts, for a model that has the facts with the ids in `known`. Null when the model
 * needs the whole notice, because it has none of the facts or one of them no longer holds.
 */
export function noticeUpdate({ opening, facts }: Notice, known: string[]): string | null {
  if (known.length === 0 || !known.every((id) => facts.some((fact) => fact.id === id))) return null;
  return [opening, ...facts.filter(({ id }) => !known.includes(id)).map(({ text }) => text)].join("");
}
