import type { ReactElement } from "react";
import type { Progress } from "../../relocate/stage.ts";
import { type Dialog, type DialogResult, isRefusedRequest } from "../state/dialog.ts";
import { frameLayout } from "../state/layout.ts";
import type { Size } from "../state/state.ts";
import { clipped, displayedPath, gap, paragraph, type Span, sentence, span, type Tone, withTildes } from "../text.ts";
import { Frame } from "./frame.tsx";
import type { COLOURS, Hint } from "./lines.tsx";

interface Props {
  dialog: Dialog;
  /** The conversation's title. */
  title?: string | null;
  size: Size;
  home: string;
}

const REQUEST_PHRASE = " asks to change its workspace";
const BAR_WIDTH = 40;

const RESULT_STYLES: Record<DialogResult["kind"], { mark: string; tone: keyof typeof COLOURS }> = {
  relocated: { mark: "✓", tone: "good" },
  queued: { mark: "◷", tone: "warning" },
  failed: { mark: "✗", tone: "danger" },
};

export function DialogView({ dialog, title, size, home }: Props): ReactElement {
  const width = frameLayout(size).textColumns;
  const colour = dialog.result ? RESULT_STYLES[dialog.result.kind].tone : "accent";
  const head = headLines(dialog, title ?? dialog.session, width, home);
  const body = bodyLines(dialog, width, home);
  return <Frame head={head} body={body} hints={hintsFor(dialog)} colour={colour} size={size} />;
}

function headLines({ target, requestId, plan }: Dialog, title: string, width: number, home: string): Span[][] {
  const name = clipped([span(title, "strong")], Math.max(width - REQUEST_PHRASE.length - 4, 8));
  const pathLine = (label: string, directory: string, tone: Tone): Span[] => [
    span(`  ${label.padEnd(6)}`, "quiet"),
    ...clipped([span(displayedPath(directory, home), tone)], width - 8, "tail"),
  ];
  return [
    requestId === null ? [span("  Change the workspace of "), ...name] : [gap(2), ...name, span(REQUEST_PHRASE)],
    ...(plan ? [pathLine("from", plan.from, "plain")] : []),
    pathLine("to", target, "accent"),
  ];
}

function bodyLines({ phase, plan, progress, result }: Dialog, width: number, home: string): Span[][] {
  const prose = (text: string, tone: Tone, mark: Span): Span[][] =>
    paragraph(withTildes(text, home), tone, width, [gap(2), mark, gap(1)]);
  if (result) {
    const { mark, tone } = RESULT_STYLES[result.kind];
    return prose(sentence(result.text), tone, span(mark, tone));
  }
  if (phase === "cancelling") return [[span("  Cancelling…")]];
  if (phase === "relocating") return [progress ? progressLine(progress, width) : [span("  Relocating…")]];
  if (!plan) return [[span("  Working out what would change…", "quiet")]];
  const delay = plan.obstacle && `It will be queued, because ${plan.obstacle.reason}. ${plan.obstacle.outlook}`;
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
