import { isatty } from "node:tty";
import { abridgedList } from "../../collision/others.ts";
import { loadConfig } from "../../session/config.ts";
import { callerDirectory } from "../../session/directory.ts";
import { CdshError } from "../../system/errors.ts";
import { storedSpelling } from "../../system/spelling.ts";
import { tell } from "../../system/stdio.ts";
import { type ByteString, counted, toBytes, toText } from "../../system/text.ts";
import {
  allChanges,
  bringUpToDate,
  changeNumbered,
  listChanges,
  parseChangeId,
  scopeAround,
} from "../../undo/history.ts";
import { rootOf } from "../../undo/roots.ts";
import { describeSkip } from "../../undo/scan/entry.ts";
import { AgentAccess } from "../../undo/show/agent-access.ts";
import { uncoveredIn } from "../../undo/show/uncovered.ts";
import { atMost, indented, shownPath } from "../../undo/show/wording.ts";
import { touches } from "../../undo/timeline/changes.ts";
import { copiesOf, forget, versionsOf } from "../../undo/upkeep/repair.ts";
import { accessibleChange, noChangesMessage, resolvePathArgument, scopeOf, selectedPaths } from "../change-scope.ts";
import { asJson, detailLines, listLines, MAX_CHANGES_SHOWN, MAX_FILES_SHOWN, page } from "../change-text.ts";
import { type CliCommand, defineCommand, JSON_OPTION, printJson } from "../command.ts";
import { refuseAgent } from "../permissions.ts";
import { confirmOrCancel } from "../questions.ts";

export const changes: CliCommand = defineCommand({
  command: "changes [id]",
  describe: "List what calls did to files, newest first, or show one's diff",
  builder: (parser) =>
    parser
      .positional("id", { type: "string", describe: "The number of a change" })
      .option("all", { type: "boolean", describe: "List all changes in the repository, the user's own too" })
      .option("path", {
        type: "string",
        array: true,
        requiresArg: true,
        describe: "List all changes to this file or folder",
      })
      .option("forget", { type: "string", requiresArg: true, describe: "Erase every stored version of a path" })
      .option("yes", { type: "boolean", alias: "y", describe: "Do not ask before --forget" })
      .option("json", JSON_OPTION)
      .conflicts("forget", ["id", "all", "path", "json"]),
  handler: async (options) => {
    const id = options.id === undefined ? null : parseChangeId(options.id);
    const config = loadConfig();
    const access = new AgentAccess();
    const paths = selectedPaths(options) ?? undefined;
    const includesAllAuthors = options.all === true || paths !== undefined;
    const scope = includesAllAuthors ? scopeAround(callerDirectory()) : scopeOf(options.session);
    await bringUpToDate(scope, [callerDirectory(), ...(paths ?? []).map(toText)], config.undoLimit);
    if (options.forget !== undefined) return forgetPath(resolvePathArgument(options.forget), options);
    if (id !== null) {
      const change = accessibleChange(changeNumbered(id), access);
      return options.json ? printJson(asJson(change, access)) : page(detailLines(change, access, paths));
    }
    const all = paths ? allChanges().values() : listChanges(scope, includesAllAuthors);
    const matching = paths ? all.filter((change) => touches(change, paths)) : all;
    const visible = matching.filter((change) => access.includes(change));
    if (options.json) return printJson([...visible.map((change) => asJson(change, access))]);
    // One more than is shown, so that `listLines` can tell that there are older ones.
    const shown = [...(isatty(1) ? visible : visible.take(MAX_CHANGES_SHOWN + 1))];
    if (shown.length > 0) await page(listLines(shown, access, scope));
    else if (config.undo) tell(paths ? "no change of that path is kept." : noChangesMessage(scope));
    if (config.undo) tellUncovered(callerDirectory());
    else tell("nothing new is recorded, because the configuration has `undo = false`.");
  },
});

async function forgetPath(typed: ByteString, { yes }: { yes?: boolean }): Promise<void> {
  refuseAgent("`cdsh changes --forget`");
  const countAsTyped = versionsOf(typed).size;
  const path = countAsTyped > 0 ? typed : toBytes(storedSpelling(toText(typed)));
  const count = path === typed ? countAsTyped : versionsOf(path).size;
  const shown = shownPath(path, callerDirectory());
  const copies = copiesOf(path).map((each) => shownPath(each, callerDirectory()));
  const also = copies.length > 0 ? `, and the same content as ${abridgedList(copies, 3)}` : "";
  if (count === 0)
    throw new CdshError(`no version of ${shown} is stored.\n\`cdsh changes --all\` lists the files that changed.`);
  const question = `Erase ${counted(count, "stored version")} of ${shown}${also}? Undo can then never bring them back.`;
  if (!yes) await confirmOrCancel(question, "nothing was erased.");
  forget(path);
  tell(`erased ${counted(count, "version")} of ${shown}${also}. A file there is saved again once it changes.`);
}

/** Tells the user which paths the automatic checkpoints leave out. */
function tellUncovered(directory: string): void {
  const root = rootOf(directory, directory);
  if (root === null) {
    tell("this folder is no project, so only the paths that a call names are saved here.");
    return;
  }
  const describe = ({ path, reason }: ReturnType<typeof uncoveredIn>[number]): string =>
    `${shownPath(path, directory)} (${describeSkip(reason)})`;
  const lines = atMost(uncoveredIn(root), MAX_FILES_SHOWN, describe);
  if (lines.length > 0)
    tell(["these are saved only before a call that names them:", ...lines.map(indented)].join("\n"));
}
