import { basename, resolve } from "node:path";
import { type FollowRule, followRule, staysLine } from "../call/follow.ts";
import { changesDirectory, endsInCd, literalTarget } from "../script/directory-commands.ts";
import { callerDirectory, canEnter, defaultPosition } from "../session/directory.ts";
import { isAlias } from "../session/session.ts";
import { stateDirectory } from "../session/store/locations.ts";
import { uniqueName } from "../system/atomic.ts";
import { debug } from "../system/debug.ts";
import { isDirectory } from "../system/files.ts";
import { processDirectory } from "../system/native-files.ts";
import { isBourneShell } from "../system/real-shell.ts";
import type { Variables } from "../system/replace-process.ts";
import { exitWith, tell } from "../system/stdio.ts";
import { toText } from "../system/text.ts";
import { type CallSnapshot, type CaptureRequest, captureAnyChange, captureClosingCd } from "./capture.ts";
import { withPrologue } from "./prologue.ts";
import type { ShellCall } from "./shell-call.ts";

// Writes the text that the real shell gets. What is to happen has been decided in src/call.

/** The longest argument that Linux takes. */
const ARGUMENT_LIMIT = 131_071;

/** A command that cannot move the session, and needs no prologue, comes back as it is. */
export async function finalScript(call: ShellCall, variables: Variables): Promise<string> {
  if (!isBourneShell(call.shellPath)) return forOtherShell(call);
  const rule = followRule(call);
  const target = rule.isLoneCd && rule.mode !== "never" ? certainTarget(call) : null;
  debug?.("shell", describeFollowing(call, rule, target));
  // Saving the move now spares the shell a second start of cdsh.
  if (target !== null) await saveMove(call, target);
  const visit = rule.isVisit ? { from: call.directory, endsInCd: endsInCd(call.command) } : undefined;
  const wrap = (text: string): string => call.wrapped?.wrap(text, visit) ?? text;
  const text = withPrologue(call, target === null ? withCapture(call, rule) : call.command.text, variables);
  const whole = wrap(text);
  if (whole.length <= ARGUMENT_LIMIT || text === call.command.text) return whole;
  tell(staysLine(call, "this command is too long to be followed"));
  return wrap(call.command.text);
}

function describeFollowing(call: ShellCall, { mode }: FollowRule, target: string | null): string {
  if (target !== null) return `follow mode ${mode}, and the move is saved beforehand`;
  return `follow mode ${mode}; the command ${endsInCd(call.command) ? "ends in a cd" : "does not end in a cd"}`;
}

/** No code can be added for fish or PowerShell, so only a lone `cd` moves the session. It is saved beforehand. */
async function forOtherShell(call: ShellCall): Promise<string> {
  const { dialectOf, endsInOtherCd, loneCdTarget } = await import("../script/plain-cd.ts");
  const { text } = call.command;
  const given = loneCdTarget(toText(text), dialectOf(call.shellPath));
  const target = given === "-" ? call.session.record.previous : given && resolve(call.directory, given);
  const follows = call.reason === "recovery" || (call.follow !== "never" && !isAlias(call.session));
  const isMove = follows && target && canEnter(target);
  if (isMove) await saveMove(call, target);
  else if (endsInOtherCd(text)) {
    const cause = `in ${basename(call.shellPath)} only a lone cd to a plain path is followed`;
    tell(staysLine(call, follows && !target ? cause : undefined));
  }
  // A new shell has no previous directory of its own.
  const script = isMove && given === "-" ? "cd ." : text;
  return call.wrapped?.wrap(script) ?? script;
}

/** Where a lone `cd` will arrive. Null if a start-up file, a variable or a host's wrapper could change that. */
function certainTarget(call: ShellCall): string | null {
  const [cd] = call.command.script?.commands ?? [];
  const [name, operand, more] = cd?.words ?? [];
  const isPlain = cd && name?.raw === "cd" && name.start === cd.start && operand?.literal && !more;
  if (!isPlain || call.command.text.includes(">")) return null;
  if (call.reason === "recovery" || call.guard || call.wrapped) return null;
  if (mayHaveFunctions(call) || call.hasEnvironment || process.env.CDPATH || process.env.SHELLOPTS) return null;
  const given = operand.raw === "-" ? call.session.record.previous : literalTarget(cd);
  // The shell checks each folder before a `..`, and resolves `..` from the PWD that it inherits, which may hold links.
  if (given === null || /[^./].*\.\./.test(given) || callerDirectory() !== processDirectory()) return null;
  const target = resolve(call.directory, given);
  return canEnter(target) ? target : null;
}

async function saveMove(call: ShellCall, target: string): Promise<void> {
  try {
    await (await import("./record-move.ts")).announceMove(snapshotOf(call, "closing-cd"), target);
  } catch (error) {
    exitWith(error, 1);
  }
}

function withCapture(call: ShellCall, { mode, isLoneCd, remark }: FollowRule): string {
  const { text, script } = call.command;
  if (remark) tell(remark);
  if (script === null || mode === "never") return text;
  const needsClosingCd = mode === "last" || isLoneCd;
  const capture: CaptureRequest = {
    text,
    script,
    snapshot: () => snapshotOf(call, needsClosingCd ? "closing-cd" : "any-change"),
    isForced: isLoneCd || (call.reason === "recovery" && script.commands.some(changesDirectory)),
    isZsh: basename(call.shellPath).startsWith("zsh"),
    mayHaveFunctions: mayHaveFunctions(call),
    hostTrap: call.wrapped?.subshellTrap,
  };
  const captured = needsClosingCd ? captureClosingCd(capture) : captureAnyChange(capture);
  if (captured === null) tell(staysLine(call, "this command has too many ways to end in a cd"));
  return captured ?? text;
}

function snapshotOf(
  { opening, config, wrapped, session }: ShellCall,
  moves: "closing-cd" | "any-change",
): CallSnapshot {
  const { record } = session;
  return {
    opening: { ...opening, workspace: isDirectory(record.workspace) ? record.workspace : undefined },
    state: stateDirectory(),
    config: { ...config, defaultDir: defaultPosition(record, config)?.directory ?? null },
    call: { id: uniqueName(), revision: record.revision },
    inSubshell: wrapped?.subshellTrap !== undefined,
    endsInCd: moves === "closing-cd",
  };
}

/** Whether the shell may start with functions, any of which could change directory. */
function mayHaveFunctions({ readsStartUp, wrapped }: ShellCall): boolean {
  return (
    readsStartUp || wrapped?.hasFunctions || Object.keys(process.env).some((name) => name.startsWith("BASH_FUNC_"))
  );
}
