import { Box, Text, type TextProps } from "ink";
import { memo, type ReactElement } from "react";
import { clipped, type Span, type Tone } from "../text.ts";

// The terminal's own sixteen colours, so that any theme reads well. No meaning rests on colour alone.
const STYLES: Record<Tone, TextProps> = {
  plain: {},
  quiet: { dimColor: true },
  strong: { bold: true },
  accent: { color: "cyan", bold: true },
  match: { color: "green", bold: true, underline: true },
  branch: { color: "magenta" },
  good: { color: "green" },
  warning: { color: "yellow" },
  danger: { color: "red" },
};

/** Lines that never wrap, padded to `height` when it is given. */
export function Lines({ lines, width, height }: { lines: Span[][]; width: number; height?: number }): ReactElement {
  return (
    <Box flexDirection="column" flexShrink={0} height={height}>
      {lines.slice(0, height).map((spans, index) => (
        <Line key={index} spans={spans} width={width} />
      ))}
    </Box>
  );
}

const Line = memo(function Line({ spans, width }: { spans: Span[]; width: number }): ReactElement {
  const shown = clipped(spans, width).filter(({ text }) => text !== "");
  return (
    <Box height={1} flexShrink={0}>
      <Text wrap="truncate">
        {shown.map(({ text, tone }, index) => (
          <Text key={index} {...STYLES[tone]} color={process.env.NO_COLOR ? undefined : STYLES[tone].color}>
            {text}
          </Text>
        ))}
      </Text>
    </Box>
  );
}, Bun.deepEquals);
