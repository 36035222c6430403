import { Box } from "ink";
import type { ReactElement } from "react";
import type { Progress } from "../../relocate/stage.ts";
import { type Dialog, type Ending, isRefusedRequest } from "../dialog.ts";
import type { Size } from "../state.ts";
import { clipped, displayedPath, gap, type Span, sentence, span, type Tone } from "../text.ts";
import { COLOURS, type Hint, hintLine, Lines, paragraph } from "./lines.tsx";

interface Props {
  dialog: Dialog;
  /** The conversation's. */
  title?: string | null;
  size: Size;
  home: string;
}

const WIDEST = 96;
const BORDER = 2;
const BAR_WIDTH = 40;

const ENDINGS: Record<Ending["kind"], [mark: string, tone: keyof typeof COLOURS]> = {
  relocated: ["✓", "good"],
  queued: ["◷", "warning"],
  failed: ["✗", "danger"],
};

export function DialogView({ dialog, title, size, home }: Props): ReactElement {
  const width = innerWidth(size);
  const colour = dialog.ending ? ENDINGS[dialog.ending.kind][1] : "accent";
  const [head, body] = [headLines(dialog, title ?? dialog.session, width, home), bodyLines(dialog, width, home)];
  return <Frame head={head} body={body} hints={hintsFor(dialog)} colour={colour} size={size} />;
}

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

/** The spacing gives way first, then the explanation. The question and its two paths stay. */
function fittedLines(head: Span[][], body: Span[][], foot: Span[][], height: number): Span[][] {
  const spaced = [head, body, foot].flatMap((part) => (part.length > 0 ? [[], ...part] : [])).slice(1);
  if (spaced.length <= height) return spaced;
  const room = Math.max(height - head.length - foot.length, 0);
  const cut = [...body.slice(0, room - 1), [span("  … (more in a taller window)", "quiet")]].slice(0, room);
  return [...head, ...(body.length <= room ? body : room > 0 ? cut : []), ...foot];
}

function headLines({ target, requestId, plan }: Dialog, title: string, width: number, home: string): Span[][] {
  const name = clipped([span(title, "strong")], Math.max(width - 34, 8));
  const path = (label: string, directory: string, tone: Tone): Span[] => [
    span(`  ${label.padEnd(6)}`, "quiet"),
    ...clipped([span(displayedPath(directory, home), tone)], width - 8, "tail"),
  ];
  return [
    requestId === null
      ? [span("  Change the workspace of "), ...name]
      : [gap(2), ...name, span(" asks to change its workspace")],
    ...(plan ? [path("from", plan.from, "plain")] : []),
    path("to", target, "accent"),
  ];
}

function bodyLines({ phase, plan, progress, ending }: Dialog, width: number, home: string): Span[][] {
  const prose = (text: string, tone: Tone, mark: Span): Span[][] =>
    paragraph(withTildes(text, home), tone, width, [gap(2), mark, gap(1)]);
  if (ending) {
    const [mark, tone] = ENDINGS[ending.kind];
    return prose(sentence(ending.text), tone, span(mark, tone));
  }
  if (phase === "cancelling") return [[span("  Cancelling…")]];
  if (phase === "relocating") return [progress ? progressLine(progress, width) : [span("  Relocating…")]];
  if (!plan) return [[span("  Working out what would change…", "quiet")]];
  const delay = plan.obstacle && `It will be queued, because ${plan.obstacle.reason}.`;
  return [
    ...(delay ? prose(delay, "warning", span("!", "warning")) : []),
    ...plan.changes.flatMap((change) => prose(change, "plain", span("•", "quiet"))),
  ];
}

function progressLine({ step, done, total }: Progress, width: number): Span[] {
  const fraction = total > 0 ? done / total : 1;
  const length = Math.max(Math.min(BAR_WIDTH, width - 20), 0);
  const filled = Math.round(fraction * length);
  const bar = [span("━".repeat(filled), "accent"), span("─".repeat(length - filled), "quiet")];
  return [gap(2), ...bar, span(`${Math.floor(fraction * 100)}%`.padStart(5), "strong"), span(`  ${step}`)];
}

function hintsFor(dialog: Dialog): Hint[] {
  if (isRefusedRequest(dialog))
    return [
      ["n", "decline"],
      ["enter", "back"],
    ];
  if (dialog.phase !== "asking") return [dialog.phase === "ended" ? ["enter", "back"] : ["esc", "cancel"]];
  const yes: Hint = ["y", dialog.plan?.obstacle ? "queue it" : "relocate"];
  return dialog.requestId === null ? [yes, ["n/enter", "no"]] : [yes, ["n", "decline"], ["enter", "not now"]];
}
