// A plugin may bundle this, so it imports nothing.

const TOOLS_SENTENCE = / Relative paths in [^"]*$/;
export const LINK_EXAMPLE = 'So link "notes.md" as';

/** What a model that has been `told` one notice needs of the next. That is all of it when something no longer holds. */
export function newsIn(notice: string, told: string): string {
  const factOf = (line: string): string => (line.startsWith(LINK_EXAMPLE) ? LINK_EXAMPLE : line);
  const [opening = "", ...lines] = notice.split("\n");
  const known = told.split("\n").slice(1).map(factOf);
  if (known.length === 0 || !known.every((fact) => lines.some((line) => factOf(line) === fact))) return notice;
  // An earlier notice from the workspace has not named the tools.
  const sentence = TOOLS_SENTENCE.test(told.split("\n", 1)[0] ?? "") ? opening.replace(TOOLS_SENTENCE, "") : opening;
  return [sentence, ...lines.filter((line) => !known.includes(factOf(line)))].join("\n");
}
