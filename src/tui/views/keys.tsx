import type { ReactElement } from "react";
import type { Size } from "../state.ts";
import { span } from "../text.ts";
import { Lines } from "./lines.tsx";
import type { Hint } from "./parts.ts";

const KEYS: Hint[] = [
  ["text", "filter the rows"],
  ["./ ../ / ~/", "type a path, in a history; tab completes it"],
  ["enter", "open a session's history, or go to a directory"],
  ["↑ ↓", "select"],
  ["-", "move the session to its previous directory"],
  ["^R", "switch between sessions and history"],
  ["^F", "fence the session in its checkout, or unfence it"],
  ["^X", "forget a session that has ended"],
  ["^O", "make the directory the session's workspace"],
  ["^T", "review a request to change a workspace"],
  ["^W ^U", "erase a word, or the filter"],
  ["esc", "quit"],
];

export function KeyList({ size: { columns, rows } }: { size: Size }): ReactElement {
  const lines = KEYS.map(([key, meaning]) => [span(`  ${key.padEnd(13)}`, "strong"), span(meaning)]);
  const title = [span("  Keys", "accent"), span("  any key goes back", "quiet")];
  return <Lines lines={[title, ...lines]} width={columns} height={Math.min(rows, KEYS.length + 1)} />;
}
