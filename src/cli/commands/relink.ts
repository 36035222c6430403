import { basename, dirname, resolve } from "node:path";
import type { RelocationTask } from "../../relocate/plan.ts";
import { oldNamesOf, planRelink, type RelinkPlan, runRelink, unfinishedRelinkFile } from "../../relocate/relink.ts";
import { recoverRelocations, refuseInsideCommand } from "../../relocate/relocation.ts";
import { existingDirectory, fromCaller } from "../../session/directory.ts";
import { CdshError, EXIT } from "../../system/errors.ts";
import { stat } from "../../system/files.ts";
import { resolveLinks } from "../../system/resolve-links.ts";
import { print, tell } from "../../system/stdio.ts";
import { counted, printable, suggestedWord } from "../../system/text.ts";
import { type CliCommand, CONSENT_OPTIONS, defineCommand, HOST_OPTION } from "../command.ts";
import { answerTo, canAsk, confirmOrCancel } from "../questions.ts";
import { withProgress } from "../relocation-text.ts";

export const relink: CliCommand = defineCommand({
  command: "relink [old]",
  describe: "After renaming this folder, bring its conversations, settings and worktrees along",
  builder: (parser) =>
    parser
      .positional("old", { type: "string", describe: "Its old name [default: worked out]" })
      .options(CONSENT_OPTIONS)
      .option("host", { ...HOST_OPTION, describe: "Only this host's conversations and settings" })
      .example("cdsh relink", "In store, after `mv shop store`"),
  handler: (options) => relinkHere(options),
});

interface RelinkOptions {
  old?: string;
  host?: string;
  yes?: boolean;
  dryRun?: boolean;
}

async function relinkHere({ old, host, dryRun, yes }: RelinkOptions): Promise<void> {
  if (!dryRun) refuseInsideCommand();
  const to = existingDirectory(fromCaller("."));
  const from = old === undefined ? await findOldName(to) : resolveOldName(old, to);
  if (!dryRun) for (const { message } of await recoverRelocations()) tell(message);
  const plan = await planRelink(from, to, host);
  const printTask = ({ host, id, to }: RelocationTask): void => print([host ?? "-", id, to].map(printable).join("\t"));
  const isEmpty = plan.tasks.length + plan.projectData.length + plan.otherSessions.length === 0 && !plan.hasChanges;
  const faults = [...plan.faults];
  if (!isEmpty) tell(describePlan(plan));
  else if (faults.length === 0) tell(`nothing is filed under ${printable(from)}`);
  if (dryRun) plan.tasks.forEach(printTask);
  else if (!isEmpty || stat(unfinishedRelinkFile(to))) {
    if (!yes && !isEmpty) await confirmOrCancel("Relink?");
    let done = 0;
    const onRelocated = (task: RelocationTask): void => {
      done++;
      printTask(task);
    };
    const report = { onRelocated, onRemark: tell, onFault: (line: string) => faults.push(line) };
    const whenCancelled = (): string =>
      `cancelled after ${done} of ${plan.tasks.length} conversations; the others still have the old name.\n` +
      `Run \`cdsh relink ${suggestedWord(from)}${host ? ` --host ${host}` : ""}\` here to finish.`;
    await withProgress((onProgress) => runRelink(plan, { ...report, onProgress }), whenCancelled);
  }
  faults.forEach(tell);
  if (faults.length > 0) process.exitCode = EXIT.failed;
}

function resolveOldName(old: string, to: string): string {
  // The old name may now be a link to the new one, so its last part is not followed.
  const from = resolve(resolveLinks(dirname(fromCaller(old))), basename(fromCaller(old)));
  if (old === "" || from === to || from === "/") throw new CdshError("give the folder's old name.", EXIT.usage);
  return from;
}

async function findOldName(to: string): Promise<string> {
  const names = oldNamesOf(to);
  if (names[0] === undefined) {
    throw new CdshError(
      `no session shows that ${printable(to)} has had another name. A copy is not a rename.\n` +
        "If you know the old name, run `cdsh relink OLD`.",
    );
  }
  if (names.length === 1) return names[0];
  const lines = names.map((name, index) => `  ${index + 1}. cdsh relink ${suggestedWord(name)}`);
  const list = ["this folder has had several names:", ...lines].join("\n");
  if (!canAsk()) throw new CdshError(list);
  tell(list);
  const chosen = names[Number(await answerTo("Which one? ")) - 1];
  if (chosen === undefined) throw new CdshError("", EXIT.cancelled);
  return chosen;
}

function describePlan({ rename, tasks, projectData, otherSessions, hasChanges, faults }: RelinkPlan): string {
  const lines = [...Map.groupBy(tasks, ({ host }) => host)].map(([host, { length }]) =>
    host === null ? `cdsh: ${counted(length, "session")}` : `${host}: ${counted(length, "conversation")}`,
  );
  lines.push(...projectData.map(({ what }) => what));
  if (otherSessions.length > 0)
    lines.push(`cdsh: the directory or guard of ${counted(otherSessions.length, "other session")}`);
  if (hasChanges) lines.push("cdsh: the changes that undo can take back");
  if (faults.length > 0) lines.push(`${faults.length} cannot be relinked now; the reasons follow at the end`);
  return [`from ${printable(rename.from)} to ${printable(rename.to)}:`, ...lines.map((line) => `  ${line}`)].join("\n");
}
