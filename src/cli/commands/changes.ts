import { isatty } from "node:tty";
import { styleText } from "node:util";
import { loadConfig } from "../../session/config.ts";
import { callerDirectory } from "../../session/directory.ts";
import { findIdentity } from "../../session/identity.ts";
import { findSession } from "../../session/session.ts";
import { tell } from "../../system/stdio.ts";
import { printable, toText } from "../../system/text.ts";
import { changedFiles, type ListedChange, listChanges, type Scope } from "../../undo/changes.ts";
import { diffLines } from "../../undo/diff.ts";
import { bringUpToDate, changeNumbered, parseChangeId, scopeAround } from "../../undo/history.ts";
import { rootToKeep } from "../../undo/keeper.ts";
import { visiblePart } from "../../undo/reach.ts";
import { uncoveredIn } from "../../undo/snapshot.ts";
import { atMost, caveats, fileLines, gitCommand, shownCommand, shownPath } from "../../undo/wording.ts";
import { type Command, defineCommand, type GlobalOptions, JSON_OPTION, printJson } from "../command.ts";
import { page } from "../pager.ts";

const FILES_SHOWN = 6;
/** Off a terminal there is no pager, and the reader may be a model. */
const CHANGES_SHOWN = 20;

export const changes: Command = defineCommand({
  command: "changes [id]",
  describe: "List what calls did to files, newest first, or show one's diff",
  builder: (parser) =>
    parser
      .positional("id", { type: "string", describe: "The number of a change" })
      .option("all", { type: "boolean", describe: "The whole repository's, not only the session's" })
      .option("json", JSON_OPTION),
  handler: async (options) => {
    const id = options.id === undefined ? null : parseChangeId(options.id);
    const config = loadConfig();
    const scope = scopeOf(options);
    bringUpToDate(scope, config.undoLimit);
    if (id !== null) {
      const change = visiblePart(changeNumbered(id));
      return options.json ? printJson(asJson(change)) : page(detailLines(change));
    }
    if (options.json) return printJson([...listChanges(scope).map(visiblePart).map(asJson)]);
    if (!listChanges(scope).next().done) await page(listLines(scope));
    else if (config.undo) tell(noChanges(scope));
    if (config.undo) tellUncovered(callerDirectory());
    else tell("nothing new is kept, because the configuration has `undo = false`.");
  },
});

function tellUncovered(directory: string): void {
  const root = rootToKeep(directory, directory);
  const gaps =
    root === null ? [] : uncoveredIn(root).map(({ path, why }) => `  ${shownPath(path, directory)} (${why})`);
  if (root === null) tell("this folder is no project, so only the paths that a call names are kept here.");
  else if (gaps.length > 0)
    tell(["these are kept only from a call that names them:", ...atMost(gaps, FILES_SHOWN, "  ")].join("\n"));
}

export function scopeOf({ session, all }: GlobalOptions & { all?: boolean }): Scope {
  const identity = all ? null : findIdentity(session);
  return identity ? { session: identity.id } : scopeAround(callerDirectory());
}

export function noChanges(scope: Scope): string {
  if ("session" in scope) return "this session has no changes. `cdsh changes --all` lists the whole repository's.";
  return `no changes are kept for this ${"repository" in scope ? "repository" : "folder"}.`;
}

/** By title too, where the session is still known. */
export function nameOfAuthor(session: string | null): string {
  if (session === null) return "the user";
  try {
    const title = findSession(session)?.record.adapter.title;
    if (title) return printable(`${JSON.stringify(title)} (${session.slice(0, 8)})`);
  } catch {
    // A damaged record has no title.
  }
  return `session ${printable(session)}`;
}

function asJson(change: ListedChange): object {
  const { id, session, at, checkout, command, differences, losses, undoes = [], undoneBy } = change;
  return {
    ...{ id, session, at: new Date(at).toISOString(), checkout, command },
    files: changedFiles(differences).map(({ path, change, before }) => ({
      path: toText(path),
      change,
      notKept: before?.gap,
    })),
    git: losses.map((loss) => gitCommand(loss, "")),
    notes: caveats(change),
    ...{ undoes, undoneBy },
  };
}

function* listLines(scope: Scope): Generator<string> {
  let count = 0;
  for (const change of listChanges(scope).map(visiblePart)) {
    if (++count > CHANGES_SHOWN && !isatty(1)) return yield "--json lists the older ones too.";
    yield* headLines(change, "session" in scope);
    for (const line of fileLines(change, callerDirectory(), FILES_SHOWN))
      yield `    ${line.replace(/^(added|changed|deleted)/, (word) => coloured(COLOURS[word[0] ?? ""], word))}`;
  }
}

function* detailLines(change: ListedChange): Generator<string> {
  yield* headLines(change, false);
  if (shownCommand(change) !== change.command.trim())
    for (const line of change.command.split("\n")) yield `    ${printable(line)}`;
  for (const line of diffLines(change, change.checkout ?? change.directory)) {
    const shown = isatty(1) ? line.split("\t").map(printable).join("\t") : line;
    yield coloured(/^(---|\+\+\+) /.test(line) ? "bold" : COLOURS[line[0] ?? ""], shown);
  }
}

function headLines(change: ListedChange, isOwn: boolean): string[] {
  const { id, at, session, undoneBy, losses } = change;
  const facts = [shownTime(at), !isOwn && nameOfAuthor(session), undoneBy !== null && `undone by ${undoneBy}`];
  return [
    `${coloured("yellow", String(id).padEnd(3))} ${coloured("bold", shownCommand(change))}  ${coloured("dim", facts.filter(Boolean).join(", "))}`,
    ...caveats(change).map((line) => `    ${coloured("dim", line)}`),
    ...losses.map((loss) => `    to take back git's side: ${gitCommand(loss, callerDirectory())}`),
  ];
}

/** In local time, with the day unless it is today. */
function shownTime(at: number): string {
  const local = (time: number): string => new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString();
  const isToday = local(at).slice(0, 10) === local(Date.now()).slice(0, 10);
  return local(at)
    .slice(isToday ? 11 : 0, 16)
    .replace("T", " ");
}

type Style = Parameters<typeof styleText>[0];

/** By a diff line's first character, or a kind of change's. */
const COLOURS: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan", "#": "dim", a: "green", d: "red" };

function coloured(style: Style | undefined, text: string): string {
  const hasColour = isatty(1) && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  return style && hasColour ? styleText(style, text, { validateStream: false }) : text;
}
