import { loadConfig } from "../../session/config.ts";
import { callerDirectory, fromCaller } from "../../session/directory.ts";
import { findIdentity } from "../../session/identity.ts";
import { findSession } from "../../session/session.ts";
import { withRealParent } from "../../system/byte-paths.ts";
import { CdshError, EXIT } from "../../system/errors.ts";
import { print, tell } from "../../system/stdio.ts";
import { type ByteString, counted, toBytes } from "../../system/text.ts";
import { changedFiles, type ListedChange, listChanges, type Scope } from "../../undo/changes.ts";
import { bringUpToDate, changeNumbered, changesSince, newestStanding, parseChangeId } from "../../undo/history.ts";
import { originOf } from "../../undo/keep.ts";
import { type Plan, planUndo } from "../../undo/plan.ts";
import { checkReach } from "../../undo/reach.ts";
import { carryOut } from "../../undo/restore.ts";
import { atMost, gitLines, planLines, shownCommand, shownPath } from "../../undo/wording.ts";
import { CONSENT_OPTIONS, type Command, defineCommand } from "../command.ts";
import { ProgressLine } from "../progress.ts";
import { agrees } from "../questions.ts";
import { nameOfAuthor, noChanges, scopeOf } from "./changes.ts";

const FILES_SHOWN = 20;
const WORTH_PROGRESS = 100;

export const undo: Command = defineCommand({
  command: "undo [id]",
  describe: "Take back what a call did to files",
  builder: (parser) =>
    parser
      .positional("id", { type: "string", describe: "From `cdsh changes` [default: the newest that still stands]" })
      .option("since", { type: "boolean", describe: "Also that session's later changes" })
      .option("path", { type: "string", array: true, requiresArg: true, describe: "Only this file or folder" })
      .option("force", { type: "boolean", describe: "Also where a file has changed since" })
      .options(CONSENT_OPTIONS)
      .example("cdsh undo 12 --path notes", "Bring back only what change 12 did in notes/"),
  handler: async (options) => {
    const id = options.id === undefined ? null : parseChangeId(options.id);
    const { undoLimit: limit } = loadConfig();
    const [scope, base] = [scopeOf(options), callerDirectory()];
    const only = options.path?.map((path) => withRealParent(toBytes(fromCaller(path)))) ?? null;
    bringUpToDate(scope, limit);
    const first = id === null ? newest(scope, only) : changeNumbered(id);
    const plan = planUndo(options.since ? changesSince(first) : [first], only);
    checkReach(
      "write",
      plan.paths.map(({ path }) => path),
    );
    if (plan.conflicts.length > 0 && !options.force) throw conflict(plan, base);
    if (
      plan.paths.length === 0 &&
      gitLines(plan, base).length === 0 &&
      (first.undoneBy !== null || only || plan.left.length > 0)
    )
      throw nothingToDo(plan, first, base);

    [
      ...planLines(plan, base, options.dryRun ? Number.POSITIVE_INFINITY : FILES_SHOWN),
      ...gitLines(plan, base),
    ].forEach((line) => void print(line));
    if (options.dryRun) return;
    if (!options.yes && !(await agrees("Go ahead?"))) throw new CdshError("nothing was undone.", EXIT.cancelled);

    const caller = findIdentity(options.session);
    const session = caller && findSession(caller.id);
    const origin = session ? originOf(session) : { session: caller?.id ?? null, owners: [] };
    const progress = new ProgressLine();
    const onProgress = (done: number, total: number): void => progress.show("restoring", done, total);
    const made = await Promise.try(carryOut, plan, {
      ...origin,
      limit,
      force: options.force === true,
      onProgress: plan.paths.length < WORTH_PROGRESS ? undefined : onProgress,
    }).finally(() => progress.clear());
    const count = changedFiles(plan.paths).length;
    const back = made && count > 0 ? ` \`cdsh undo ${made.id}\` takes that back.` : "";
    tell(count === 0 ? "no file had to change." : `put back ${counted(count, "file")}.${back}`);
  },
});

function newest(scope: Scope, only: ByteString[] | null): ListedChange {
  const change = newestStanding(scope, only);
  if (change) return change;
  if (listChanges(scope).next().done) throw new CdshError(noChanges(scope));
  throw new CdshError(`no change${only ? " to that path" : ""} is left to undo. \`cdsh changes\` lists them.`);
}

function conflict({ conflicts }: Plan, base: string): CdshError {
  const lines = conflicts.map(({ path, by }) => {
    const who = by
      ? `by ${nameOfAuthor(by.session)} in change ${by.id}: ${shownCommand(by)}`
      : "by the user or another program";
    return `  ${shownPath(path, base)}, ${who}`;
  });
  return new CdshError(
    [
      `nothing was undone, because ${conflicts.length === 1 ? "this has" : "these have"} changed since:`,
      ...atMost(lines, FILES_SHOWN, "  "),
      "--path takes only some files, and --since the session's later changes too. --force goes ahead, and can be undone.",
    ].join("\n"),
  );
}

function nothingToDo({ left, isPartial }: Plan, { id, undoneBy }: ListedChange, base: string): CdshError {
  const lines = left.map(({ path, why }) => `  ${shownPath(path, base)} (${why})`);
  if (lines.length > 0)
    return new CdshError(["this cannot be undone:", ...atMost(lines, FILES_SHOWN, "  ")].join("\n"));
  if (undoneBy !== null) return new CdshError(`change ${id} has been undone already, by change ${undoneBy}.`);
  return new CdshError(
    `change ${id} left nothing to undo${isPartial ? " at that path" : ""}. \`cdsh changes ${id}\` shows it.`,
  );
}
