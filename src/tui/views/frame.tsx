import { Box } from "ink";
import type { ReactElement } from "react";
import { frameLayout } from "../state/layout.ts";
import type { Size } from "../state/state.ts";
import { type Span, span } from "../text.ts";
import { COLOURS, type Hint, hintLine, Lines } from "./lines.tsx";

// The box around a dialog or a question.

interface FrameProps {
  head: Span[][];
  body: Span[][];
  hints: Hint[];
  colour: keyof typeof COLOURS;
  size: Size;
}

export function Frame({ head, body, hints, colour, size }: FrameProps): ReactElement {
  const { columns, textColumns, textRows } = frameLayout(size);
  const lines = fittedLines(head, body, [hintLine(hints, textColumns)], textRows);
  return (
    <Box
      width={columns}
      borderStyle="round"
      borderColor={process.env.NO_COLOR ? undefined : `ansi256(${COLOURS[colour]})`}
    >
      <Lines lines={lines} width={textColumns} />
    </Box>
  );
}

/** Fits the lines to `height` by dropping blank lines, then the end of the body. The head and the foot always stay. */
function fittedLines(head: Span[][], body: Span[][], foot: Span[][], height: number): Span[][] {
  const sections = [head, body, foot].filter((section) => section.length > 0);
  const spaced = sections.flatMap((section) => [[], ...section]).slice(1);
  if (spaced.length <= height) return spaced;
  const room = Math.max(height - head.length - foot.length, 0);
  if (body.length <= room) return [...head, ...body, ...foot];
  if (room === 0) return [...head, ...foot];
  return [...head, ...body.slice(0, room - 1), [span("  … (more in a taller window)", "quiet")], ...foot];
}
