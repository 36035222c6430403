import { isatty } from "node:tty";
import { styleText } from "node:util";
import { deniedToRead } from "../guard/host-denials.ts";
import { callerDirectory } from "../session/directory.ts";
import { swallow } from "../system/errors.ts";
import { findProgram } from "../system/files.ts";
import { spawn } from "../system/spawn.ts";
import { writeTo } from "../system/stdio.ts";
import { type ByteString, printable, toText } from "../system/text.ts";
import { isUncovered } from "../undo/scan/entry.ts";
import type { AgentAccess } from "../undo/show/agent-access.ts";
import { diffLines } from "../undo/show/diff.ts";
import { authorOf, fileLines, gitCommandsOf, remarksOn, shownCommand } from "../undo/show/wording.ts";
import { type Change, changedFiles, type HistoryScope, kindOfChange, touches } from "../undo/timeline/changes.ts";
import { shownTime } from "./local-time.ts";

// How `cdsh changes` prints changes: as JSON, as a list, or one with its patch.

export const MAX_FILES_SHOWN = 6;
/** Off a terminal there is no pager, and the reader may be a model. */
export const MAX_CHANGES_SHOWN = 20;

export function asJson(change: Change, access: AgentAccess): object {
  const { id, session, at, checkout, call, undoes, undoneBy } = change;
  return {
    id,
    session,
    at: new Date(at).toISOString(),
    checkout,
    command: call?.command ?? null,
    prompt: call?.prompt ?? null,
    files: changedFiles(access.differencesOf(change)).map((file) => ({
      path: toText(file.path),
      change: kindOfChange(file),
      notKept:
        file.before?.skipped === "remade" || isUncovered(file.before?.skipped) ? file.before?.skipped : undefined,
      sharedWith: file.sharedWith,
    })),
    git: gitCommandsOf(change, ""),
    notes: remarksOn(change),
    undoes,
    undoneBy,
  };
}

export function* listLines(listed: Change[], access: AgentAccess, scope: HistoryScope): Generator<string> {
  let prompt: string | undefined;
  for (const [index, change] of listed.entries()) {
    if (index === MAX_CHANGES_SHOWN && !isatty(1)) {
      yield "--json lists the older ones too.";
      return;
    }
    // A change that the user made in between does not end a prompt's group.
    if (isatty(1) && change.session !== null && change.call?.prompt !== prompt) {
      prompt = change.call?.prompt;
      if (index > 0) yield "";
      if (prompt) yield coloured("magenta", `> ${printable(prompt)}`);
    }
    yield* headingLines(change, "session" in scope ? null : authorOf(change));
    for (const line of fileLines(access.differencesOf(change), callerDirectory(), MAX_FILES_SHOWN))
      yield `    ${line.replace(/^(added|changed|deleted)/, (word) => coloured(COLOURS[word[0] ?? ""], word))}`;
  }
}

/** Yields a change's heading and patch. Off a terminal the bytes are exact, and `git apply` skips the heading. */
export async function* detailLines(
  change: Change,
  access: AgentAccess,
  only: ByteString[] | undefined,
): AsyncGenerator<string | Buffer> {
  const command = change.call?.command ?? "";
  const isCommandShortened = change.call !== null && shownCommand(change) !== command.trim();
  const withheld = access.withheld(change, access.session ? await deniedToRead(access.session) : () => false);
  const differences = access
    .differencesOf(change)
    .filter((each) => only === undefined || touches({ differences: [each] }, only));
  const patch = diffLines(differences, {
    base: change.checkout ?? change.directory,
    repositories: change.repositories,
    withheld,
    withBinaries: !isatty(1) && access.session === null,
  });
  const formatLine = (line: ByteString): string | Buffer => {
    if (!isatty(1)) return Buffer.from(line, "latin1");
    const text = toText(line).split("\t").map(printable).join("\t");
    if (/^(deleted|new|old) /.test(line)) return text;
    const isFileHeader = /^(diff --git|---|\+\+\+) /.test(line);
    return coloured(isFileHeader ? "bold" : COLOURS[line[0] ?? ""], text);
  };
  yield* headingLines(change, authorOf(change));
  if (isCommandShortened) yield* command.split("\n").map((line) => `    ${printable(line)}`);
  yield* patch.map(formatLine);
}

function headingLines(change: Change, author: string | null): string[] {
  const { id, at, undoneBy } = change;
  const facts = [shownTime(at), author, undoneBy !== null && `undone by ${undoneBy}`];
  return [
    `${String(id).padEnd(3)} ${coloured("bold", shownCommand(change))}  ${coloured("dim", facts.filter(Boolean).join(", "))}`,
    ...remarksOn(change).map((line) => `    ${coloured("dim", line)}`),
    ...gitCommandsOf(change, callerDirectory()).map((command) => `    to take back git's side: ${command}`),
  ];
}

type Style = Parameters<typeof styleText>[0];

/** The colour of a diff's line by its first character, and of the words "added" and "deleted" by their first letter. */
const COLOURS: Record<string, Style> = { "+": "green", "-": "red", "@": "magenta", "#": "dim", a: "green", d: "red" };

export function coloured(style: Style | undefined, text: string): string {
  const hasColour = isatty(1) && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  return style && hasColour ? styleText(style, text, { validateStream: false }) : text;
}

/** Prints through the user's pager on a terminal, and otherwise plainly. */
export async function page(lines: Iterable<string> | AsyncIterable<string | Buffer>): Promise<void> {
  const pager = isatty(1) && (process.env.PAGER ?? (findProgram("less", process.env.PATH) && "less"));
  if (!pager) {
    for await (const line of lines) writeTo(1, Buffer.concat([Buffer.from(line), Buffer.from("\n")]));
    return;
  }
  // Git's default for `less`: it shows colours, and quits at once if the text fits the screen.
  const env = { LESS: "FRX", ...process.env };
  const child = spawn(["/bin/sh", "-c", pager], { stdio: ["pipe", "inherit", "inherit"], env });
  // The pager handles Ctrl-C, so this process must outlive it.
  process.on("SIGINT", () => {});
  try {
    for await (const line of lines) await child.stdin.write(`${line}\n`);
    await child.stdin.end();
  } catch (error) {
    // The user has quit the pager before the end.
    swallow(error);
  }
  await child.exited;
}
