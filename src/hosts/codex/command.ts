import { hostRoot } from "../../adapter/hook-session.ts";
import type { Start } from "../../script/visits.ts";
import { findCheckout } from "../../session/checkout.ts";
import type { Config } from "../../session/config.ts";
import { BrokenDirectory, sessionDirectory, sessionPosition } from "../../session/directory.ts";
import { readGuard } from "../../session/guard-record.ts";
import { sessionFile, stateDirectory } from "../../session/locations.ts";
import type { Session } from "../../session/session.ts";
import { isWithin } from "../../system/paths.ts";
import { printable } from "../../system/text.ts";
import { ENTER, orGiveUp, ownProgram, plainCommand } from "./words.ts";

export interface CommandCall {
  session: Session;
  config: Config;
  command: string;
  /** Where Codex will start the shell: the call's workdir, or else its root. */
  cwd: string;
  /** Signs this call's moves. Undefined when the state cannot be written. */
  secret: string | undefined;
}

export interface Rewritten {
  command: string;
  /** For the model. */
  remarks: string[];
}

/** The command as Codex is to judge and run it. Throws when it must not run. */
export async function rewriteCommand(call: CommandCall): Promise<Rewritten> {
  const { session, command, cwd } = call;
  const isGuarded = readGuard(session.id) !== null;
  const start = await startOf(call);
  const remarks = placeRemarks(call, start);
  if (isGuarded) return { command: underGuard(call), remarks };
  // Quoting can split a name, as in `c\d`.
  if (/\b(cd|pushd|popd|OLDPWD|apply_?patch)\b/.test(command.replace(/\\\n|['"\\]/g, ""))) {
    const prepared = (await import("./script.ts")).prepareScript(call, start);
    return { command: prepared.command, remarks: [...remarks, ...prepared.remarks] };
  }
  const prefix = start.directory === cwd ? "" : orGiveUp(plainCommand(...ENTER, start.directory));
  return { command: prefix + command, remarks };
}

async function startOf({ session, config, command, cwd }: CommandCall): Promise<Start> {
  if (cwd !== hostRoot(session)) return { session, directory: cwd, reason: "workdir" };
  try {
    return { session, directory: sessionDirectory(session.record, config), reason: "session" };
  } catch (error) {
    if (!(error instanceof BrokenDirectory)) throw error;
    const { wayOut } = await import("../../script/way-out.ts");
    const way = wayOut(Buffer.from(command).toString("latin1"), sessionPosition(session.record, config).directory);
    if (way === null) throw error;
    return { session, reason: "recovery", ...way };
  }
}

/** The hook cannot tell a workdir equal to the root from none, or a relative one from an absolute one. */
function placeRemarks({ session, config, cwd }: CommandCall, { directory, reason }: Start): string[] {
  const root = hostRoot(session);
  const home = sessionPosition(session.record, config).directory;
  if (home === root || reason === "recovery") return [];
  const runsIn = `this command runs in ${printable(directory)}`;
  if (reason === "session") return findCheckout(home)?.root === findCheckout(root)?.root ? [] : [runsIn];
  return isWithin(cwd, root) && !isWithin(cwd, home)
    ? [`${runsIn}, its own workdir. A relative workdir starts from the workspace, not from ${printable(home)}.`]
    : [];
}

/**
 * The shell is replaced by cdsh, which runs the command under the guard. The copy after that is never reached: it is
 * there for Codex's rules, which do not look inside an argument. A sandbox that hides the guard's record stops the call.
 */
function underGuard({ session, command, cwd, secret = "" }: CommandCall): string {
  const variables = [`CDSH_HOME=${stateDirectory()}`, `CDSH_RELAY=${secret}`];
  const options = ["--session", session.id, "--workdir", cwd === hostRoot(session) ? "." : cwd];
  const guarded = plainCommand("exec", "env", ...variables, ownProgram(), ...options, "-c", command);
  return `${orGiveUp(plainCommand("test", "-r", sessionFile(session.id, "guard")))}${guarded}\n${command}`;
}
