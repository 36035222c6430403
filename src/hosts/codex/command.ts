import { dirname, resolve } from "node:path";
import type { CallChanges, CommandCall } from "../../adapter/contract.ts";
import { hostRoot } from "../../adapter/conversation/state.ts";
import { rewriteCommand } from "../../adapter/rewrite/command.ts";
import { ownProgram, plainCommand, type Wording } from "../../adapter/rewrite/wording.ts";
import { commandNameOf, leadsWithAnd, literalTarget } from "../../script/directory-commands.ts";
import type { SimpleCommand } from "../../script/parser.ts";
import { sessionPosition } from "../../session/directory.ts";
import { hashedName } from "../../session/store/locations.ts";
import { folderOfSession } from "../../session/store/state-folder.ts";
import { ENTRIES } from "../../system/entries.ts";
import { CdshError } from "../../system/errors.ts";
import { isDirectory } from "../../system/files.ts";
import { isWithin } from "../../system/paths.ts";
import { printable, toText } from "../../system/text.ts";
import { entering } from "./cd-words.ts";

const WORDING: Wording = {
  entering,
  report: (secret) => plainCommand(ownProgram(), ENTRIES.reportMove, secret),
  avoidsPaths: false,
  readsProfile: true,
  placeAsIs: patchCommand,
};

export async function placeCommand(call: CommandCall): Promise<CallChanges> {
  const remark = await checkWorkdir(call);
  const { context = [], ...changes } = await rewriteCommand(call, WORDING);
  return { ...changes, context: remark ? [`cdsh: ${remark}`, ...context] : context };
}

/**
 * Codex resolves a relative workdir against its root before the hook sees it, so the model may have meant another
 * directory. Throws, once, for a command that could write there. For any other, returns a remark for the model.
 */
async function checkWorkdir(call: CommandCall): Promise<string | null> {
  const { session, config } = call;
  const { directory, reason, effects } = call.start;
  const root = hostRoot(session);
  const sessionDirectory = sessionPosition(session.record, config).directory;
  if (sessionDirectory === root || reason !== "workdir" || isWithin(directory, sessionDirectory)) return null;
  const meantDirectory = rebasePath(sessionDirectory, root, directory);
  if (meantDirectory === directory || !(isWithin(directory, root) || isDirectory(meantDirectory))) return null;
  const stoppedOnce = folderOfSession(session.id, "workdirs");
  const name = hashedName(`${sessionDirectory}\0${directory}`);
  if (stoppedOnce.modifiedAt(name) !== null) return null;
  const remark = `a relative workdir starts from the workspace, so this one is ${printable(directory)} and not ${printable(meantDirectory)}`;
  if (effects.length === 0 || (await isStoppedAsCollision(call)) || !stoppedOnce.touch(name)) return remark;
  throw new CdshError(`${remark}.\nRepeat the call with the absolute workdir that you mean.`);
}

/** A call that reaches into another checkout has been stopped once already, by the time that it gets here. */
async function isStoppedAsCollision({ session: { record }, config, start }: CommandCall): Promise<boolean> {
  if (config.collisions !== "stop") return false;
  const { otherCheckoutWrites } = await import("../../collision/other-checkout.ts");
  const { directory, effects, command } = start;
  return otherCheckoutWrites({ record, config, directory, effects, text: command.text }).length > 0;
}

/** Where the relative path from `root` to `directory` leads from `sessionDirectory`. */
function rebasePath(sessionDirectory: string, root: string, directory: string): string {
  if (!isWithin(directory, root)) return rebasePath(dirname(sessionDirectory), dirname(root), directory);
  return resolve(sessionDirectory, `./${directory.slice(root.length)}`);
}

/** Codex applies `apply_patch <<END` itself, but only alone or after one `cd DIR &&`, so that shape is kept. */
function patchCommand(script: string, commands: SimpleCommand[], start: string): string | null {
  const [first] = commands;
  const patch = commands.at(-1);
  if (!first || !patch || commands.length > 2 || !/^apply_?patch$/.test(commandNameOf(patch) ?? "")) return null;
  const isAlone = first === patch;
  const hasPlainStart = isAlone ? script.slice(0, patch.start).trim() === "" : leadsWithAnd(script, first);
  if (patch.inSubshell || !hasPlainStart) return null;
  const target = isAlone ? "." : literalTarget(first);
  return target && `${plainCommand("cd", resolve(start, target))} && ${toText(script.slice(patch.start))}`;
}
