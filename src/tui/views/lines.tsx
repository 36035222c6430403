import chalk from "chalk";
import { Box, Text } from "ink";
import type { ReactElement } from "react";
import { clipped, type Span, type Tone } from "../text.ts";

type Style = (text: string) => string;

const unstyled: Style = (text) => text;
const colour = (style: Style): Style => (process.env.NO_COLOR ? unstyled : style);

// The terminal's own sixteen colours, so that any theme reads well. No meaning rests on colour alone.
const STYLES: Record<Tone, Style> = {
  plain: unstyled,
  quiet: chalk.dim,
  strong: chalk.bold,
  accent: (text) => chalk.bold(colour(chalk.cyan)(text)),
  match: (text) => chalk.bold.underline(colour(chalk.green)(text)),
  branch: colour(chalk.magenta),
  good: colour(chalk.green),
  warning: colour(chalk.yellow),
  danger: colour(chalk.red),
};

/** Lines that never wrap, padded to `height` when it is given. One string a line: Ink pays for every element. */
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
