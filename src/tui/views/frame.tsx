import { Box } from "ink";
import type { ReactElement } from "react";
import type { Size } from "../state/state.ts";
import { type Span, span } from "../text.ts";
import { COLOURS, type Hint, hintLine, Lines } from "./lines.tsx";

// The box around a dialog or a question.

const MAX_FRAME_COLUMNS = 96;
const BORDER_CELLS = 2;

interface FrameProps {
  head: Span[][];
  body: Span[][];
  hints: Hint[];
  colour: keyof typeof COLOURS;
  size: Size;
}

export function innerWidth({ columns }: Size): number {
  return Math.min(columns, MAX_FRAME_COLUMNS) - BORDER_CELLS - 1;
}

export function withTildes(text: string, home: string): string {
  return home === "/" ? text : text.replaceAll(` ${home}/`, " ~/");
}

export function Frame({ head, body, hints, colour, size }: FrameProps): ReactElement {
  const width = innerWidth(size);
  const lines = fittedLines(head, body, [hintLine(hints, width)], size.rows - BORDER_CELLS);
  return (
    <Box
      width={width + BORDER_CELLS + 1}
      borderStyle="round"
      borderColor={process.env.NO_COLOR ? undefined : `ansi256(${COLOURS[colour]})`}
    >
      <Lines lines={lines} width={width} />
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
