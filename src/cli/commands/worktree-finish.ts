import { isatty, WriteStream } from "node:tty";
import { ownWorkdir } from "../../call/place.ts";
import { withRequestAsBranch } from "../../checkout/pull-requests.ts";
import { isAtWork } from "../../session/activity/presence.ts";
import { loadConfig } from "../../session/config.ts";
import { callerDirectory, sessionPosition, whyBroken } from "../../session/directory.ts";
import { findIdentity, isInsideCommand, isInsideOwnCommand } from "../../session/identity.ts";
import { findSession } from "../../session/session.ts";
import { CdshError, EXIT, errorMessage } from "../../system/errors.ts";
import { isDirectory } from "../../system/files.ts";
import { isWithin } from "../../system/paths.ts";
import { print, tell, writeTo } from "../../system/stdio.ts";
import { printable, suggestedWord } from "../../system/text.ts";
import { checkoutNamed, repositoryCheckouts, type WorktreeCaller } from "../../worktree/caller.ts";
import type { LeftoverBranch } from "../../worktree/land/leftover-branch.ts";
import type { LandRequest } from "../../worktree/land/plan.ts";
import type { Removal } from "../../worktree/remove/plan.ts";
import { type CheckoutSummary, reviewOf, summarizeCheckouts } from "../../worktree/review/list.ts";
import { coloured } from "../change-text.ts";
import { checkoutAsJson, checkoutTable } from "../checkout-table.ts";
import {
  type CliCommand,
  CONSENT_OPTIONS,
  defineCommand,
  type GlobalOptions,
  JSON_OPTION,
  printJson,
  printPath,
} from "../command.ts";
import { refuseUnderGuard } from "../permissions.ts";
import { canAsk, confirmOrCancel } from "../questions.ts";

// `cdsh worktree list`, `diff`, `land` and `remove`.

interface Consent {
  yes?: boolean;
  dryRun?: boolean;
}

interface RemoveRequest {
  branches: string[];
  merged: boolean;
  force?: boolean;
}

const BRANCH = { type: "string", describe: "A branch, pr:N, or a worktree's folder [default: this one]" } as const;

const list = defineCommand({
  command: "list",
  describe: "List the repository's checkouts, with what each holds",
  builder: (parser) => parser.option("json", JSON_OPTION),
  handler: async (options) => {
    const checkouts = repositoryCheckouts(callerOf(options));
    const summaries = await summarizeCheckouts(checkouts);
    const rows = checkouts.map((checkout, index) => ({ ...checkout, ...(summaries[index] as CheckoutSummary) }));
    if (options.json) printJson(rows.map(checkoutAsJson));
    else print(checkoutTable(rows, isatty(1) ? new WriteStream(1).columns : undefined));
  },
});

const diff = defineCommand({
  command: "diff [branch]",
  describe: "Show all that a worktree holds beyond its base, uncommitted and new files too",
  builder: (parser) =>
    parser.positional("branch", BRANCH).option("stat", { type: "boolean", describe: "Only the files, with counts" }),
  handler: async (options) => {
    const checkout = checkoutNamed(callerOf(options), options.branch && withRequestAsBranch(options.branch));
    const { patch } = await reviewOf(checkout, options.stat ? ["--stat"] : []);
    writeTo(1, isatty(1) ? forTerminal(patch.toString()) : patch);
  },
});

const land = defineCommand({
  command: "land [branch]",
  describe: "Rebase a worktree's branch, check it, move the target forward, and remove the worktree",
  builder: (parser) =>
    parser
      .positional("branch", BRANCH)
      .option("into", {
        type: "string",
        requiresArg: true,
        describe: "The target [default: the branch's base]",
      })
      .option("check", {
        type: "string",
        requiresArg: true,
        describe: "A command that must succeed after the rebase [default: git config cdsh.check]",
      })
      .option("squash", { type: "boolean", describe: "Land it as one commit" })
      .option("message", {
        type: "string",
        alias: "m",
        array: true,
        requiresArg: true,
        describe: "With --squash: that commit's message, a paragraph each time",
      })
      .option("keep", { type: "boolean", describe: "Keep the worktree and its branch" })
      .options(CONSENT_OPTIONS)
      .example('cdsh worktree land fix-login --check "npm test"', ""),
  handler: async (options) => {
    refuseUnderGuard("land a worktree");
    const { branch, into, squash, check, keep } = options;
    const message = options.message?.join("\n\n");
    const request = { name: branch && withRequestAsBranch(branch), into, squash, message, check, keep };
    refuseBadOptions(request);
    await runLand(request, callerOf(options), options);
  },
});

const remove = defineCommand({
  command: "remove [branches..]",
  describe: "Remove worktrees, and their branches if merged. `undo` brings one back",
  builder: (parser) =>
    parser
      .positional("branches", { type: "string", array: true, describe: "Branches, pr:N, or worktrees' folders" })
      .option("merged", { type: "boolean", describe: "All that cdsh made and that are merged, clean and unused" })
      .option("force", { type: "boolean", alias: "f", describe: "Also with uncommitted changes" })
      .options(CONSENT_OPTIONS),
  handler: async (options) => {
    refuseUnderGuard("remove a worktree");
    const { branches = [], merged = false, force } = options;
    const hasBothOrNeither = merged ? branches.length > 0 : branches.length === 0;
    if (hasBothOrNeither) throw new CdshError("name the branches, or pass --merged.", EXIT.usage);
    await runRemove({ branches, merged, force }, callerOf(options), options);
  },
});

export const FINISHING_COMMANDS: CliCommand[] = [list, diff, land, remove];

function refuseBadOptions(request: LandRequest): void {
  for (const name of ["check", "message"] as const)
    if (request[name]?.trim() === "") throw new CdshError(`--${name} is empty.`, EXIT.usage);
  if (request.message !== undefined && !request.squash)
    throw new CdshError(
      "--message is for the one commit that --squash makes.\nAdd --squash, or leave it out.",
      EXIT.usage,
    );
}

async function runLand(request: LandRequest, caller: WorktreeCaller, consent: Consent): Promise<void> {
  const { findLeftoverBranch } = await import("../../worktree/land/leftover-branch.ts");
  const leftover = await findLeftoverBranch(caller, request.name);
  if (leftover) return await clearLeftover(leftover, consent);
  const { describeLanding, describeResumption, landingTermsOf, planLanding } = await import(
    "../../worktree/land/plan.ts"
  );
  const { describeWorktreeAfterLanding, land } = await import("../../worktree/land/land.ts");
  const { readJournal } = await import("../../worktree/land/journal.ts");
  const notLanded = (error: unknown): never => {
    throw new CdshError(`not landed: ${errorMessage(error)}`);
  };
  const terms = await Promise.try(landingTermsOf, request, caller).catch(notLanded);
  const plan = async (): Promise<string[]> => [
    ...(readJournal(terms.checkout)
      ? describeResumption(terms)
      : describeLanding(await planLanding(terms, request, caller).catch(notLanded))),
    ...(await describeWorktreeAfterLanding(terms, request, caller)),
  ];
  if (!(await mayGoAhead(plan, consent))) return;
  const interruption = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => interruption.abort());
  const directory = await land(terms, request, caller, { say: tell, signal: interruption.signal });
  if (!caller.byAgent) printPath(directory);
  warnOfLostFolder(caller, directory);
}

async function runRemove(
  { branches, merged, force }: RemoveRequest,
  caller: WorktreeCaller,
  consent: Consent,
): Promise<void> {
  const { describeRemoval, planMergedRemovals, planRemoval } = await import("../../worktree/remove/plan.ts");
  const { folderAfterRemoval, remove } = await import("../../worktree/remove/remove.ts");
  const checkouts = branches.map((name) => checkoutNamed(caller, withRequestAsBranch(name)));
  const named = new Map(checkouts.map((each) => [each.root, each]));
  const removals = merged ? await planMergedRemovals(caller) : [];
  for (const checkout of named.values()) removals.push(await planRemoval(checkout, caller, { force }));
  const { missedTeardowns, runMissedTeardown } = await import("../../worktree/remove/teardown.ts");
  const missed = merged ? missedTeardowns(repositoryCheckouts(caller)[0]?.commonDirectory ?? "") : [];
  if (removals.length + missed.length === 0) return tell("no worktree is merged, clean and unused");
  const plan = async (): Promise<string[]> => [
    ...missed.map(({ root }) => `run the teardown of ${printable(root)}, which was removed without it`),
    ...removals.flatMap((each) => describeRemoval(each)),
  ];
  if (!(await mayGoAhead(plan, consent))) return;
  const nextFolder = removals[0] && folderAfterRemoval(removals[0].checkout, null, caller);
  // The caller's own worktree is removed last, since the others are found from there.
  const holdsCaller = ({ checkout }: Removal): number => Number(isWithin(caller.directory, checkout.root));
  const steps = [
    ...missed.map((each) => () => runMissedTeardown(each, { force })),
    ...removals.toSorted((a, b) => holdsCaller(a) - holdsCaller(b)).map((each) => () => remove(each, caller)),
  ];
  const failures: string[] = [];
  for (const step of steps)
    await step().then(
      (lines) => lines.forEach(tell),
      (error) => failures.push(errorMessage(error)),
    );
  if (nextFolder) warnOfLostFolder(caller, nextFolder);
  if (failures.length > 0) throw new CdshError(failures.join("\n"));
}

function callerOf(options: GlobalOptions): WorktreeCaller {
  const config = loadConfig();
  const identity = findIdentity(options.session);
  const session = identity && findSession(identity.id);
  const cwd = callerDirectory();
  const byAgent = isInsideCommand();
  if (session === null) return { directory: cwd, session, byAgent, config };
  const { record } = session;
  const isOwnCommand = isInsideOwnCommand(session.id);
  const usesSessionDirectory =
    !isOwnCommand && ownWorkdir(record, { startedIn: cwd }) === undefined && whyBroken(record, config) === null;
  const fallback = isDirectory(cwd) && cwd !== "/" ? cwd : record.workspace;
  const directory = usesSessionDirectory ? sessionPosition(record, config).directory : fallback;
  // An agent at work is moved only by its own command.
  const mayMoveSession = isOwnCommand || (!byAgent && !isAtWork(record));
  return { directory, session: mayMoveSession ? session : null, byAgent, config };
}

/** Shows the plan and asks, unless --yes is given. Returns false for a dry run, and throws on a no. */
async function mayGoAhead(plan: () => Promise<string[]>, { yes, dryRun }: Consent): Promise<boolean> {
  if (yes && !dryRun) return true;
  const lines = (await plan()).map((line) => `- ${line}\n`).join("");
  if (dryRun) {
    writeTo(1, lines);
    return false;
  }
  if (!canAsk()) throw new CdshError(`this would:\n${lines}There is no terminal to ask on. Agree with --yes.`);
  writeTo(2, `This will:\n${lines}`);
  await confirmOrCancel("Go ahead?");
  return true;
}

async function clearLeftover({ plan, clear }: LeftoverBranch, consent: Consent): Promise<void> {
  if (await mayGoAhead(async () => plan, consent)) (await clear()).forEach(tell);
}

/**
 * Tells the user to `cd` if their shell's folder is gone. No program can move that shell, and it need not be where the
 * session was.
 */
function warnOfLostFolder({ byAgent, directory }: WorktreeCaller, nextFolder: string): void {
  if (!byAgent && isatty(1) && !isDirectory(process.env.PWD ?? directory))
    tell(`this shell's folder is gone. Run \`cd ${suggestedWord(nextFolder)}\``);
}

/** Colours a patch, and escapes its control characters so that a file's content cannot drive the terminal. */
function forTerminal(patch: string): string {
  return patch.replace(/[^\n]+/g, (line) => {
    const text = line.replace(/\r$/, "").split("\t").map(printable).join("\t");
    const style = /^(diff|index|---|\+\+\+) /.test(line)
      ? "bold"
      : ({ "+": "green", "-": "red", "@": "magenta" } as const)[line.charAt(0)];
    return coloured(style, text);
  });
}
