import { abridgedList } from "../../collision/others.ts";
import { loadConfig } from "../../session/config.ts";
import { callerDirectory } from "../../session/directory.ts";
import { findIdentity, isInsideCommand } from "../../session/identity.ts";
import { findSession } from "../../session/session.ts";
import { CdshError } from "../../system/errors.ts";
import { print, tell } from "../../system/stdio.ts";
import { type ByteString, counted, printable, quotedCommand, toText } from "../../system/text.ts";
import {
  allChanges,
  bringUpToDate,
  changeNumbered,
  changesSince,
  listChanges,
  newestUndoable,
  parseChangeId,
  partsOf,
} from "../../undo/history.ts";
import { pathsPossiblyByUser } from "../../undo/ownership.ts";
import { reversalOfLanding } from "../../undo/restore/landings.ts";
import { planUndo, type UndoPlan } from "../../undo/restore/plan.ts";
import { performUndo } from "../../undo/restore/undo.ts";
import { AgentAccess } from "../../undo/show/agent-access.ts";
import {
  atMost,
  authorOf,
  gitCommandsOf,
  gitLines,
  indented,
  leftAloneLines,
  planLines,
  shownCommand,
  shownPath,
} from "../../undo/show/wording.ts";
import { type Change, changedFiles, type HistoryScope } from "../../undo/timeline/changes.ts";
import { ProgressLine } from "../../worktree/progress.ts";
import { accessibleChange, noChangesMessage, projectBelow, scopeOf, selectedPaths } from "../change-scope.ts";
import { type CliCommand, CONSENT_OPTIONS, defineCommand, type GlobalOptions } from "../command.ts";
import { confirmOrCancel } from "../questions.ts";

const MAX_FILES_SHOWN = 20;
const MIN_FILES_FOR_PROGRESS = 100;

export const undo: CliCommand = defineCommand({
  command: "undo [id]",
  describe: "Take back what a call did to files",
  builder: (parser) =>
    parser
      .positional("id", { type: "string", describe: "From `cdsh changes` [default: the newest that still stands]" })
      .option("since", { type: "boolean", describe: "Also that session's later changes" })
      .option("path", { type: "string", array: true, requiresArg: true, describe: "Only this file or folder" })
      .option("force", { type: "boolean", describe: "Restore each file exactly, whoever has changed it since" })
      .options(CONSENT_OPTIONS)
      .example("cdsh undo 12 --path notes", "Bring back only what change 12 did in notes/"),
  handler: async (options) => {
    const id = options.id === undefined ? null : parseChangeId(options.id);
    const { undoLimit: limit } = loadConfig();
    const scope = scopeOf(options.session);
    const cwd = callerDirectory();
    const access = new AgentAccess();
    const force = options.force === true;
    const only = selectedPaths(options);
    await bringUpToDate(scope, [cwd, ...(only ?? []).map(toText)], limit);
    const all = allChanges();
    const target = id === null ? defaultChange(all, scope, only) : changeNumbered(id, all);
    const numbered = options.since ? changesSince(target, all) : [target];
    // With no id, all the changes of the newest call are undone together.
    const chosen = id === null ? partsOf(target, all) : numbered;
    const changes = chosen.map((change) => accessibleChange(change, access));
    const plan = planUndo(changes, { only, force });
    const writtenPaths = plan.paths.values().map(({ path }) => path);
    access.check("write", writtenPaths);
    if (!force && only === null) for (const change of changes) refuseLandingToRevert(change, cwd);
    if (!force) refuseConflicts(plan, all, cwd);
    const lines = [
      ...planLines(plan, cwd, options.dryRun ? Number.POSITIVE_INFINITY : MAX_FILES_SHOWN),
      ...gitLines(plan, cwd),
    ];
    if (changesNothing(plan, cwd) && (target.undoneBy !== null || only || plan.left.length > 0))
      throw nothingToUndoError(plan, target, cwd);
    for (const line of lines) print(line);
    if (options.dryRun) return;
    if (!options.yes) await confirmOrCancel("Go ahead?", "nothing was undone.");
    await runUndo(plan, { session: options.session, limit, force, access });
  },
});

interface UndoRun extends GlobalOptions {
  limit: number;
  force: boolean;
  access: AgentAccess;
}

async function runUndo(plan: UndoPlan, { session, limit, force, access }: UndoRun): Promise<void> {
  const cwd = callerDirectory();
  const maybeUsersFiles = access.session ? possibleUserFiles(plan) : [];
  const caller = findIdentity(session);
  const progress = new ProgressLine(isInsideCommand());
  const onProgress = (done: number, total: number): void =>
    progress.show(`restoring ${Math.floor((100 * done) / total)}%`);
  const { id: undoId, spared } = await performUndo(plan, {
    session: caller && (findSession(caller.id) ?? caller.id),
    limit,
    force,
    onProgress: plan.paths.length < MIN_FILES_FOR_PROGRESS ? undefined : onProgress,
  }).finally(() => progress.clear());
  const count = changedFiles(plan.paths).length - spared.length;
  const redoHint = undoId !== null && count > 0 ? ` \`cdsh undo ${undoId}\` takes that back.` : "";
  tell(count <= 0 ? "no file had to change." : `put back ${counted(count, "file")}.${redoHint}`);
  if (maybeUsersFiles.length > 0) {
    const names = maybeUsersFiles.map((path) => shownPath(path, cwd));
    tell(
      `${abridgedList(names, 3)} changed while that call ran, and may have been the user's work. Tell the user, or take this undo back.`,
    );
  }
  const left = spared.map((path) => ({ path, why: "it was saved while the undo ran", option: "--force" as const }));
  for (const line of leftAloneLines({ ...plan, left }, cwd, MAX_FILES_SHOWN)) print(line);
}

/**
 * The files whose present content the plan takes away, and which may be the user's work. An agent is warned of them
 * afterwards, since it passes --yes before it has seen the plan.
 */
function possibleUserFiles({ changes, paths }: UndoPlan): ByteString[] {
  const versions = paths
    .filter(({ before }) => before?.kind === "file")
    .map(({ path, before }) => ({ path, entry: before }));
  const checkouts = new Set(
    changes.flatMap(({ roots, repositories }) => roots.filter((root) => root !== "" && !repositories.includes(root))),
  );
  return [...new Set([...checkouts].flatMap((root) => pathsPossiblyByUser(root, versions)))];
}

/** Returns the change to undo when no id is given. Throws, with the reason, when there is none. */
function defaultChange(all: Change[], scope: HistoryScope, only: ByteString[] | null): Change {
  const cwd = callerDirectory();
  const projectOf = (change: Change): string | undefined =>
    "folder" in scope && only === null ? projectBelow(scope.folder, change) : undefined;
  const offered = all.filter((change) => projectOf(change) === undefined);
  const change = newestUndoable(offered, scope, cwd, only);
  if (change) return change;
  const changeBelow = offered.length < all.length && newestUndoable(all, scope, cwd, only);
  if (changeBelow) {
    throw new CdshError(
      `no change in this folder itself is left to undo. The newest below it is change ${changeBelow.id}, in ${printable(projectOf(changeBelow) ?? "")}.\n` +
        `Run \`cdsh undo\` there, or \`cdsh undo ${changeBelow.id}\`.`,
    );
  }
  if (listChanges(scope, false, all).next().done) throw new CdshError(noChangesMessage(scope));
  const inCheckout = "repository" in scope ? " in this checkout" : "";
  const where = only ? " to that path" : inCheckout;
  throw new CdshError(`no change${where} is left to undo. \`cdsh changes --all\` lists them.`);
}

function changesNothing(plan: UndoPlan, cwd: string): boolean {
  const hasGitSide = plan.changes.some(
    ({ droppedStashes, pruned, undoneBy }) => undoneBy === null && droppedStashes.length + pruned.length > 0,
  );
  return plan.paths.length === 0 && gitLines(plan, cwd).length === 0 && (plan.isPartial || !hasGitSide);
}

/** Throws for a landing that only new commits can take back. */
function refuseLandingToRevert(change: Change, cwd: string): void {
  const obstacle = reversalOfLanding(change)?.obstacle;
  if (!obstacle) return;
  throw new CdshError(
    [
      `nothing was undone, because ${printable(obstacle)} in change ${change.id}. Git takes it back with new commits:`,
      ...gitCommandsOf(change, cwd).map(indented),
      "--force restores only the files, as uncommitted edits.",
    ].join("\n"),
  );
}

function refuseConflicts({ conflicts, switched, changes }: UndoPlan, all: Change[], cwd: string): void {
  if (switched) {
    const [from, to] = [switched.from, switched.to].map((branch) =>
      branch === null ? "a detached HEAD" : printable(branch),
    );
    throw new CdshError(
      `nothing was undone, because that was done on ${from}, and ${printable(switched.root)} is now on ${to}.\n` +
        "Switch back first. --force goes ahead here, and can be undone.",
    );
  }
  if (conflicts.length === 0) return;
  const later = all.filter((change) => change.id > (changes.at(-1)?.id ?? 0) && !changes.includes(change));
  const lineOf = (path: ByteString): string => {
    const laterChange = later.find(({ differences }) => differences.some((each) => each.path === path));
    const who = laterChange?.call
      ? `${authorOf(laterChange)} in change ${laterChange.id}: ${quotedCommand(shownCommand(laterChange))}`
      : "the user or a background job";
    return `${shownPath(path, cwd)}, by ${who}`;
  };
  throw new CdshError(
    [
      `nothing was undone, because ${conflicts.length === 1 ? "this has" : "these have"} changed since, and cannot be merged:`,
      ...atMost(conflicts, MAX_FILES_SHOWN, lineOf).map(indented),
      "--path takes only some files, and --since the session's later changes too. --force goes ahead, and can be undone.",
    ].join("\n"),
  );
}

function nothingToUndoError(plan: UndoPlan, { id, undoneBy }: Change, cwd: string): CdshError {
  if (plan.left.length > 0)
    return new CdshError(["nothing was undone:", ...leftAloneLines(plan, cwd, MAX_FILES_SHOWN)].join("\n"));
  if (undoneBy !== null) return new CdshError(`change ${id} has been undone already, by change ${undoneBy}.`);
  return new CdshError(
    `change ${id} left nothing to undo${plan.isPartial ? " at that path" : ""}. \`cdsh changes ${id}\` shows it.`,
  );
}
