import type { Facts } from "../state.ts";
import { gap, type Span, span, type Tone, widthOf } from "../text.ts";

export type Hint = [key: string, meaning: string];

/** The footer. The last hint is the way out, which stays; the others go from the end when space runs short. */
export function hintLine(hints: Hint[], width: number): Span[] {
  const line = hints.flatMap(([key, meaning]) => [gap(2), span(key, "strong"), span(` ${meaning}`, "quiet")]);
  return widthOf(line) <= width || hints.length === 1 ? line : hintLine(hints.toSpliced(-2, 1), width);
}

export function pointer(isSelected: boolean): Span {
  return isSelected ? span("▌ ", "accent") : gap(2);
}

export function rule(width: number): Span {
  return span("─".repeat(Math.max(width, 0)), "quiet");
}

/** The branch, or why there is none to show. */
export function branchLabel(facts: Facts | undefined): Span {
  if (facts === "slow") return span("no answer", "warning");
  return facts?.exists === false ? span("gone", "danger") : span(facts?.branch ?? "", "branch");
}

export function isGone(facts: Facts | undefined): boolean {
  return typeof facts === "object" && !facts.exists;
}

/** Prose, wrapped under a hanging `lead`. */
export function paragraph(text: string, tone: Tone, width: number, lead: Span[] = [gap(2)]): Span[][] {
  const indent = widthOf(lead);
  return text
    .split("\n")
    .flatMap((line) => Bun.wrapAnsi(span(line).text, Math.max(width - indent, 1), { hard: true }).split("\n"))
    .map((line, index) => [...(index === 0 ? lead : [gap(indent)]), { text: line, tone }]);
}
