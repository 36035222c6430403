import chalk from "chalk";
import { Box, Text } from "ink";
import type { ReactElement } from "react";
import { layoutOf } from "../state/layout.ts";
import type { DirectoryInfo, SessionSummary, State } from "../state/state.ts";
import { clipped, fitted, gap, type Span, span, type Tone, widthOf } from "../text.ts";

// Draws lines of styled text, and makes the pieces that several views share.

type Style = (text: string) => string;

const unstyled: Style = (text) => text;

// A theme's yellow, green and cyan can vanish on white. So those three are fixed mid-tones of the 256
// colours, which read on both black and white, and only magenta and red are the theme's.
// The numbers are those of the terminal's palette.
export const COLOURS = { accent: 32, good: 28, warning: 130, branch: 5, danger: 1 } as const;

const colour = (tone: keyof typeof COLOURS): Style =>
  process.env.NO_COLOR ? unstyled : (text) => chalk.ansi256(COLOURS[tone])(text);

// No meaning rests on colour alone.
const STYLES: Record<Tone, Style> = {
  plain: unstyled,
  quiet: chalk.dim,
  strong: chalk.bold,
  accent: (text) => chalk.bold(colour("accent")(text)),
  match: (text) => chalk.bold.underline(colour("warning")(text)),
  branch: colour("branch"),
  good: colour("good"),
  warning: colour("warning"),
  danger: colour("danger"),
};

/**
 * Lines that never wrap, padded to `height` when it is given. Each line is one string, since Ink is slow with many
 * elements.
 */
export function Lines({ lines, width, height }: { lines: Span[][]; width: number; height?: number }): ReactElement {
  const styled = (spans: Span[]): string =>
    clipped(spans, width)
      .map(({ text, tone }) => STYLES[tone](text))
      .join("");
  return (
    <Box flexDirection="column" flexShrink={0} height={height}>
      {lines.slice(0, height).map((spans, index) => (
        <Text key={index} wrap="truncate">
          {styled(spans).trimEnd() || " "}
        </Text>
      ))}
    </Box>
  );
}

/** Stands in place of a list that has no rows, and of its details. */
export function EmptyList({ state, lines }: { state: State; lines: Span[][] }): ReactElement {
  const { hasHeadings, listRows, detailRows } = layoutOf(state);
  return <Lines lines={lines} width={state.size.columns} height={Number(hasHeadings) + listRows + detailRows} />;
}

export type Hint = readonly [key: string, meaning: string];

/** The footer. When space runs short, hints are dropped from the end, except the last, which says how to leave. */
export function hintLine(hints: Hint[], width: number): Span[] {
  const line = hints.flatMap(([key, meaning]) => [gap(2), span(key, "strong"), span(` ${meaning}`, "quiet")]);
  return widthOf(line) <= width || hints.length === 1 ? line : hintLine(hints.toSpliced(-2, 1), width);
}

/** The pointer before a row of a list, and one free column after it. */
export const ROW_MARGIN_COLUMNS = 3;

export function pointer(isSelected: boolean): Span {
  return isSelected ? span("▌ ", "accent") : gap(2);
}

export interface Area {
  width: number;
  height: number;
}

const DIVIDER = span("│ ", "quiet");
export const DIVIDER_COLUMNS: number = widthOf([DIVIDER]);

/** Puts the `left` lines in an area of their own, and the `right` ones after a divider. */
export function sideBySide(left: Span[][], right: Span[][], { width, height }: Area): Span[][] {
  return Array.from({ length: height }, (_, at) => [...fitted(left[at] ?? [], width), DIVIDER, ...(right[at] ?? [])]);
}

/** A horizontal line. */
export function rule(width: number): Span {
  return span("─".repeat(Math.max(width, 0)), "quiet");
}

/** A rule with a title near its start, and a count near its end. */
export function titled(title: Span[], count: string, width: number): Span[] {
  const right = [span(count && ` ${count} `, "quiet"), rule(1)];
  const left = [rule(1), gap(1), ...clipped(title, width - widthOf(right) - 4), gap(1)];
  return [...left, rule(width - widthOf(left) - widthOf(right)), ...right];
}

const ACTIVITY_TONES = { working: "good", idle: "plain", asking: "warning", ended: "quiet" } as const;

export function activityLabel({ activity }: SessionSummary): Span {
  return span(activity, ACTIVITY_TONES[activity]);
}

/** The branch, or why there is none to show. */
export function branchLabel(info: DirectoryInfo | undefined): Span {
  if (info === "slow") return span("no answer", "warning");
  return info?.exists === false ? span("gone", "danger") : span(info?.branch ?? "", "branch");
}

export function isGone(info: DirectoryInfo | undefined): boolean {
  return typeof info === "object" && !info.exists;
}

/** The tone of a row's main cell. */
export function rowTone({ isSelected, isInactive }: Record<"isSelected" | "isInactive", boolean>): Tone {
  if (isSelected) return "strong";
  return isInactive ? "quiet" : "plain";
}

/** Joins spans with spaces, skipping false and null. */
export function spaced(words: (Span | false | null)[]): Span[] {
  const present = words.filter((word) => word !== false && word !== null);
  return present.flatMap((word) => [gap(1), word]).slice(1);
}
