import { isatty } from "node:tty";
import { styleText } from "node:util";
import { listed as inWords } from "../../collision/others.ts";
import { deniedToRead } from "../../guard/host-denials.ts";
import { loadConfig } from "../../session/config.ts";
import { callerDirectory } from "../../session/directory.ts";
import { CdshError, EXIT } from "../../system/errors.ts";
import { tell } from "../../system/stdio.ts";
import { type ByteString, counted, printable, toText } from "../../system/text.ts";
import { allChanges, bringUpToDate, changeNumbered, listChanges, parseChangeId } from "../../undo/history.ts";
import { rootOf } from "../../undo/roots.ts";
import { describeSkip, isUncovered } from "../../undo/scan/entry.ts";
import { diffLines } from "../../undo/show/diff.ts";
import { Reach } from "../../undo/show/reach.ts";
import { uncoveredIn } from "../../undo/show/uncovered.ts";
import {
  atMost,
  authorOf,
  fileLines,
  gitCommand,
  indented,
  remarksOn,
  shownCommand,
  shownPath,
} from "../../undo/show/wording.ts";
import { type Change, changedFiles, kindOfChange, touches } from "../../undo/timeline/changes.ts";
import { copiesOf, forget, versionsOf } from "../../undo/upkeep/repair.ts";
import { changeInReach, noChanges, pathArgument, scopeOf } from "../change-scope.ts";
import { type Command, defineCommand, JSON_OPTION, printJson, refuseAgent } from "../command.ts";
import { shownTime } from "../local-time.ts";
import { page } from "../pager.ts";
import { agrees } from "../questions.ts";

const FILES_SHOWN = 6;
/** Off a terminal there is no pager, and the reader may be a model. */
const CHANGES_SHOWN = 20;

export const changes: Command = defineCommand({
  command: "changes [id]",
  describe: "List what calls did to files, newest first, or show one's diff",
  builder: (parser) =>
    parser
      .positional("id", { type: "string", describe: "The number of a change" })
      .option("all", { type: "boolean", describe: "Everybody's in the repository, the user's own too" })
      .option("path", {
        type: "string",
        array: true,
        requiresArg: true,
        describe: "Everybody's of this file or folder",
      })
      .option("forget", { type: "string", requiresArg: true, describe: "Erase every stored version of a path" })
      .option("yes", { type: "boolean", alias: "y", describe: "Do not ask before --forget" })
      .option("json", JSON_OPTION)
      .conflicts("forget", ["id", "all", "path", "json"]),
  handler: async (options) => {
    const id = options.id === undefined ? null : parseChangeId(options.id);
    const [config, reach, paths] = [loadConfig(), new Reach(), options.path?.map(pathArgument)];
    const isEverybodys = options.all === true || paths !== undefined;
    const scope = scopeOf(options.session, isEverybodys);
    await bringUpToDate(scope, [callerDirectory(), ...(paths ?? []).map(toText)], config.undoLimit);
    if (options.forget !== undefined) return forgetPath(pathArgument(options.forget), options.yes === true);
    if (id !== null) {
      const change = changeInReach(changeNumbered(id), reach);
      return options.json ? printJson(asJson(change, reach)) : page(detailLines(change, reach, paths));
    }
    const all = paths
      ? allChanges()
          .values()
          .filter((change) => touches(change, paths))
      : listChanges(scope, isEverybodys);
    const listed = all.filter((change) => reach.includes(change));
    if (options.json) return printJson([...listed.map((change) => asJson(change, reach))]);
    const shown = [...(isatty(1) ? listed : listed.take(CHANGES_SHOWN + 1))];
    if (shown.length > 0) await page(listLines(shown, reach, "session" in scope));
    else if (config.undo) tell(paths ? "no change of that path is kept." : noChanges(scope));
    if (config.undo) tellUncovered(callerDirectory());
    else tell("nothing new is recorded, because the configuration has `undo = false`.");
  },
});

async function forgetPath(path: ByteString, isAgreed: boolean): Promise<void> {
  refuseAgent("`cdsh changes --forget`");
  const [count, shown] = [versionsOf(path).size, shownPath(path, callerDirectory())];
  const others = copiesOf(path).map((each) => shownPath(each, callerDirectory()));
  const also = others.length > 0 ? `, and the same content as ${inWords(others, 3)}` : "";
  if (count === 0)
    throw new CdshError(`no version of ${shown} is stored.\n\`cdsh changes --all\` lists the files that changed.`);
  const question = `Erase ${counted(count, "stored version")} of ${shown}${also}? Undo can then never bring them back.`;
  if (!isAgreed && !(await agrees(question))) throw new CdshError("nothing was erased.", EXIT.cancelled);
  forget(path);
  tell(`erased ${counted(count, "version")} of ${shown}${also}. A file there is saved again once it changes.`);
}

function tellUncovered(directory: string): void {
  const root = rootOf(directory, directory);
  const describe = ({ path, reason }: ReturnType<typeof uncoveredIn>[number]): string =>
    `${shownPath(path, directory)} (${describeSkip(reason)})`;
  const lines = root === null ? [] : atMost(uncoveredIn(root), FILES_SHOWN, describe);
  if (root === null) tell("this folder is no project, so only the paths that a call names are saved here.");
  else if (lines.length > 0)
    tell(["these are saved only before a call that names them:", ...lines.map(indented)].join("\n"));
}

function asJson(change: Change, reach: Reach): object {
  const { id, session, at, checkout, call, losses, undoes, undoneBy } = change;
  return {
    ...{
      id,
      session,
      at: new Date(at).toISOString(),
      checkout,
      command: call?.command ?? null,
      prompt: call?.prompt ?? null,
    },
    files: changedFiles(reach.differencesOf(change)).map((file) => ({
      path: toText(file.path),
      change: kindOfChange(file),
      notKept:
        file.before?.skipped === "remade" || isUncovered(file.before?.skipped) ? file.before?.skipped : undefined,
      sharedWith: file.sharedWith,
    })),
    git: losses.map((loss) => gitCommand(loss, "")),
    notes: remarksOn(change),
    ...{ undoes, undoneBy },
  };
}

function* listLines(listed: Change[], reach: Reach, isOwn: boolean): Generator<string> {
  let prompt: string | undefined;
  for (const [index, change] of listed.entries()) {
    if (index === CHANGES_SHOWN && !isatty(1)) return yield "--json lists the older ones too.";
    // A change that the user made in between does not end a prompt's group.
    if (isatty(1) && change.session !== null && change.call?.prompt !== prompt) {
      prompt = change.call?.prompt;
      if (index > 0) yield "";
      if (prompt) yield coloured("magenta", `> ${printable(prompt)}`);
    }
    yield* headLines(change, isOwn);
    for (const line of fileLines(reach.differencesOf(change), callerDirectory(), FILES_SHOWN))
      yield `    ${line.replace(/^(added|changed|deleted)/, (word) => coloured(COLOURS[word[0] ?? ""], word))}`;
  }
}

/** Off a terminal the patch has the files' own bytes. Git passes over the lines in front of it. */
async function* detailLines(
  change: Change,
  reach: Reach,
  only: ByteString[] | undefined,
): AsyncGenerator<string | Buffer> {
  const command = change.call?.command ?? "";
  const isCut = change.call !== null && shownCommand(change) !== command.trim();
  const withheld = reach.withheld(change, reach.session ? await deniedToRead(reach.session) : () => false);
  const differences = reach
    .differencesOf(change)
    .filter((each) => only === undefined || touches({ differences: [each] }, only));
  const patch = diffLines(differences, {
    base: change.checkout ?? change.directory,
    repositories: change.repositories,
    withheld,
    withBinaries: !isatty(1) && reach.session === null,
  });
  const shown = (line: ByteString): string | Buffer => {
    if (!isatty(1)) return Buffer.from(line, "latin1");
    const style = /^(diff --git|---|\+\+\+) /.test(line) ? "bold" : COLOURS[line[0] ?? ""];
    return coloured(
      /^(deleted|new|old) /.test(line) ? undefined : style,
      toText(line).split("\t").map(printable).join("\t"),
    );
  };
  const head = [
    ...headLines(change, false),
    ...(isCut ? command.split("\n").map((line) => `    ${printable(line)}`) : []),
  ];
  yield* head;
  yield* patch.map(shown);
}

function headLines(change: Change, isOwn: boolean): string[] {
  const { id, at, undoneBy, losses } = change;
  const facts = [shownTime(at), !isOwn && authorOf(change), undoneBy !== null && `undone by ${undoneBy}`];
  return [
    `${String(id).padEnd(3)} ${coloured("bold", shownCommand(change))}  ${coloured("dim", facts.filter(Boolean).join(", "))}`,
    ...remarksOn(change).map((line) => `    ${coloured("dim", line)}`),
    ...losses.map((loss) => `    to take back git's side: ${gitCommand(loss, callerDirectory())}`),
  ];
}

type Style = Parameters<typeof styleText>[0];

/** By a diff line's first character, or a kind of change's. */
const COLOURS: Record<string, Style> = { "+": "green", "-": "red", "@": "magenta", "#": "dim", a: "green", d: "red" };

function coloured(style: Style | undefined, text: string): string {
  const hasColour = isatty(1) && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  return style && hasColour ? styleText(style, text, { validateStream: false }) : text;
}
