import { HOSTS } from "../hosts/index.ts";
import { realPathOrGiven } from "../system/native-files.ts";
import { homeDirectory, withTilde } from "../system/paths.ts";
import { printable } from "../system/text.ts";

// Styled text for the terminal, measured and cut in columns.

export type Tone = "plain" | "quiet" | "strong" | "accent" | "match" | "branch" | "good" | "warning" | "danger";

/** A run of text in one tone. The text is already printable. */
export interface Span {
  text: string;
  tone: Tone;
}

const GRAPHEMES = new Intl.Segmenter();

export function span(text: string, tone: Tone = "plain"): Span {
  return { text: displayed(text), tone };
}

/** Makes text printable and normalises it to NFC, the form in which the filter counts positions. */
export function displayed(text: string): string {
  return printable(text).normalize();
}

/** Like `displayed`, for a line of a file or of a program's output, where tabs and Windows line ends are ordinary. */
export function displayedLine(line: string): string {
  return displayed(line.replace(/\r$/, "").replaceAll("\t", "    "));
}

/** The folder that is shown as `~`. Its links are resolved, as they are in the stored paths. */
export function displayedHome(): string {
  return realPathOrGiven(homeDirectory());
}

export function displayedPath(path: string, home: string): string {
  return displayed(withTilde(path, home));
}

/** Writes the home as `~` in each path that a message names. */
export function withTildes(text: string, home: string): string {
  return home === "/" ? text : text.replaceAll(` ${home}/`, " ~/");
}

/** Capitalises a message that was written to follow "cdsh: ", unless it opens with a program's name. */
export function sentence(message: string): string {
  if (/^cdsh/.test(message) || HOSTS.some(({ name }) => message.startsWith(`${name} `))) return message;
  return message.replace(/^[a-z]/, (letter) => letter.toUpperCase());
}

/** Removes the last character, with its combining marks. */
export function withoutLastCharacter(text: string): string {
  return text.replace(/\P{Mark}?\p{Mark}*$/u, "");
}

export function widthOf(spans: Span[]): number {
  return spans.reduce((width, { text }) => width + Bun.stringWidth(text), 0);
}

/** `text` with its matched characters marked. `offset` is where `text` starts in what was searched. */
export function highlighted(text: string, tone: Tone, positions: Set<number>, offset: number = 0): Span[] {
  if (positions.size === 0) return [{ text, tone }];
  return mergedByTone(
    [...GRAPHEMES.segment(text)].map(({ segment, index }) => ({
      text: segment,
      tone: positions.has(offset + index) ? "match" : tone,
    })),
  );
}

/** Cuts spans to at most `width` columns, with an ellipsis where text was cut. `side` is the end that stays. */
export function clipped(spans: Span[], width: number, side: "head" | "tail" = "head"): Span[] {
  if (widthOf(spans) <= width) return spans;
  if (width <= 0) return [];
  const cells = spans.flatMap(({ text, tone }) =>
    [...GRAPHEMES.segment(text)].map(({ segment }): Span => ({ text: segment, tone })),
  );
  if (side === "tail") cells.reverse();
  let room = width - 1;
  const end = cells.findIndex(({ text }) => {
    room -= Bun.stringWidth(text);
    return room < 0;
  });
  const shown: Span[] = [...cells.slice(0, end), { text: "…", tone: cells[end]?.tone ?? "quiet" }];
  return mergedByTone(side === "tail" ? shown.reverse() : shown);
}

/** Cuts or pads spans to exactly `width` columns. */
export function fitted(spans: Span[], width: number, side: "head" | "tail" = "head"): Span[] {
  const shown = clipped(spans, width, side);
  return [...shown, gap(width - widthOf(shown))];
}

/** Makes a line with text at both ends. The left text is cut if need be. */
export function spread(left: Span[], right: Span[], width: number, side: "head" | "tail" = "head"): Span[] {
  return [...fitted(left, width - widthOf(right) - 1, side), gap(1), ...right];
}

/** Wraps text to `width`. The first line starts with `lead`, and the others are indented to match. */
export function paragraph(text: string, tone: Tone, width: number, lead: Span[] = [gap(2)]): Span[][] {
  const indent = widthOf(lead);
  return text
    .split("\n")
    .flatMap((line) => Bun.wrapAnsi(span(line).text, Math.max(width - indent, 1), { hard: true }).split("\n"))
    .map((line, index) => [...(index === 0 ? lead : [gap(indent)]), { text: line, tone }]);
}

export function gap(width: number): Span {
  return { text: " ".repeat(Math.max(width, 0)), tone: "plain" };
}

const AGE_UNITS: [suffix: string, seconds: number][] = [
  ["y", 365 * 86_400],
  ["w", 7 * 86_400],
  ["d", 86_400],
  ["h", 3600],
  ["m", 60],
];

export function age(then: number | null, now: number): string {
  if (then === null || Number.isNaN(then)) return "";
  const seconds = (now - then) / 1000;
  const unit = AGE_UNITS.find(([, length]) => seconds >= length);
  return unit ? `${Math.floor(seconds / unit[1])}${unit[0]}` : "now";
}

function mergedByTone(cells: Span[]): Span[] {
  const spans: Span[] = [];
  for (const { text, tone } of cells) {
    const last = spans.at(-1);
    if (last?.tone === tone) last.text += text;
    else spans.push({ text, tone });
  }
  return spans;
}
