import { Box } from "ink";
import type { ReactElement } from "react";
import type { Size } from "../state/state.ts";
import { type Span, span } from "../text.ts";
import { COLOURS, type Hint, hintLine, Lines } from "./lines.tsx";

// The box around a dialog or a question.

const WIDEST = 96;
const BORDER = 2;

interface FrameProps {
  head: Span[][];
  body: Span[][];
  hints: Hint[];
  colour: keyof typeof COLOURS;
  size: Size;
}

export function innerWidth({ columns }: Size): number {
  return Math.min(columns, WIDEST) - BORDER - 1;
}

export function withTildes(text: string, home: string): string {
  return home === "/" ? text : text.replaceAll(` ${home}/`, " ~/");
}

export function Frame({ head, body, hints, colour, size }: FrameProps): ReactElement {
  const width = innerWidth(size);
  const lines = fittedLines(head, body, [hintLine(hints, width)], size.rows - BORDER);
  return (
    <Box
      width={width + BORDER + 1}
      borderStyle="round"
      borderColor={process.env.NO_COLOR ? undefined : `ansi256(${COLOURS[colour]})`}
    >
      <Lines lines={lines} width={width} />
    </Box>
  );
}

/** In a low window the blank lines go first, and then the end of the body. The head and the foot always stay. */
function fittedLines(head: Span[][], body: Span[][], foot: Span[][], height: number): Span[][] {
  const spaced = [head, body, foot].flatMap((part) => (part.length > 0 ? [[], ...part] : [])).slice(1);
  if (spaced.length <= height) return spaced;
  const room = Math.max(height - head.length - foot.length, 0);
  const cut = [...body.slice(0, room - 1), [span("  … (more in a taller window)", "quiet")]].slice(0, room);
  return [...head, ...(body.length <= room ? body : room > 0 ? cut : []), ...foot];
}
