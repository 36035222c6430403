import { isatty } from "node:tty";
import type { ArgumentsCamelCase, Argv, CommandModule } from "yargs";
import type { Status } from "../adapter/notice/status.ts";
import { ownWorkdir } from "../call/place.ts";
import { findCheckout } from "../checkout/checkout.ts";
import { HOSTS } from "../hosts/index.ts";
import { loadConfig } from "../session/config.ts";
import { isInProject } from "../session/consent.ts";
import { callingAgent, creatorOf } from "../session/creator.ts";
import { callerDirectory, sessionPosition } from "../session/directory.ts";
import { readGuard } from "../session/guard-record.ts";
import { enclosingCommand, findIdentity, isInsideCommand, requireIdentity } from "../session/identity.ts";
import { sessionFile } from "../session/locations.ts";
import { isKin, recordOf } from "../session/presence.ts";
import { findSession, openSession, peekSession, type Session } from "../session/session.ts";
import { readRecord } from "../session/store.ts";
import { CdshError } from "../system/errors.ts";
import { stat } from "../system/files.ts";
import { print } from "../system/stdio.ts";
import { printable, suggestedWord } from "../system/text.ts";

export interface GlobalOptions {
  session: string | undefined;
}

export type Command = CommandModule<GlobalOptions, GlobalOptions>;

/** Infers the handler's argument type from the builder. */
export function defineCommand<Options>(command: {
  command: string | string[];
  describe: string | false;
  builder?: (parser: Argv<GlobalOptions>) => Argv<Options>;
  handler: (options: ArgumentsCamelCase<Options & GlobalOptions>) => void | Promise<void>;
}): Command {
  return command as unknown as Command;
}

/** A command that only holds subcommands. */
export function defineGroup(command: string, describe: string, subcommands: Command[]): Command {
  return defineCommand({
    command,
    describe,
    builder: (parser) =>
      parser.command(subcommands).demandCommand(1, `${command} needs a subcommand`).recommendCommands(),
    handler: () => {},
  });
}

export const JSON_OPTION = { type: "boolean", describe: "Print JSON" } as const;
export const HOST_OPTION = { type: "string", requiresArg: true, choices: HOSTS.map(({ name }) => name) } as const;
export const CONSENT_OPTIONS = {
  yes: { type: "boolean", alias: "y", describe: "Do not ask" },
  "dry-run": { type: "boolean", describe: "Show the plan, and change nothing" },
} as const;

export function currentSession({ session }: GlobalOptions): Session {
  return openSession(requireIdentity(session));
}

/** For commands that only look, and so record nothing. */
export function peekedSession({ session }: GlobalOptions): Session {
  return peekSession(requireIdentity(session));
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

/** The words after `--`. */
export function trailingWords(options: object): string[] {
  return (options as { "--"?: string[] })["--"] ?? [];
}

/** Exact for a program that reads it, and harmless on a terminal. */
export function printPath(path: string): void {
  print(isatty(1) ? printable(path) : path);
}

export function refuseAgent(action: string): void {
  if (isInsideCommand())
    throw new CdshError(`${action} inside an agent's command is not the user's.\nRun it from a terminal of your own.`);
}

/** Inside an agent's command, only its own session, its subagents and the sessions that it created are its to change. */
export function refuseForeignSession(action: string, id: string): void {
  const agent = callingAgent();
  if (agent === null || agent === id || stat(sessionFile(id, "record")) === null) return;
  const own = recordOf(agent);
  if ([id, creatorOf(id)].some((each) => each !== null && (each === agent || (own !== null && isKin(own, each)))))
    return;
  throw new CdshError(
    `an agent's command cannot ${action} the session ${printable(JSON.stringify(id))}, which it did not create.\nAsk the user to do it.`,
  );
}

/** A title is the start of a prompt, which may hold anything. An agent's command gets only those of its own project. */
export function shownToCaller(): (status: Status) => Status {
  if (!isInsideCommand()) return (status) => status;
  const caller = enclosingCommand() ?? findIdentity();
  const workspace = caller && readRecord(caller.id)?.workspace;
  return (status) => {
    const isOwn = workspace && isInProject(status.workspace, workspace);
    return isOwn ? status : { ...status, title: null };
  };
}

/** The kernel stops a guarded command anyway. This says why, and covers one that began before its guard was set. */
export function refuseUnderGuard(action: string): void {
  const caller = isInsideCommand() ? (enclosingCommand() ?? findIdentity()) : null;
  if (caller && readGuard(caller.id)) {
    throw new CdshError(`a guarded command cannot ${action}.\nAsk the user or the orchestrator to do it from outside.`);
  }
}

/** Such a command could mean the session's repository or the caller's. */
export function refuseFromAnotherRepository(flag: string | undefined): void {
  const identity = findIdentity(flag);
  const record = identity && findSession(identity.id)?.record;
  const here = callerDirectory();
  // A host starts every call in the workspace, wherever the session is.
  if (!record || ownWorkdir(record, { startedIn: here }) === undefined) return;
  const { directory } = sessionPosition(record, loadConfig());
  const [own, callers] = [directory, here].map((place) => findCheckout(place));
  if (!own || !callers || own.commonDirectory === callers.commonDirectory) return;
  throw new CdshError(
    `this is ${printable(callers.root)}, but the session ${printable(identity.id)} is in another repository, ${printable(own.root)}.\n` +
      `Move it here with \`cdsh cd ${suggestedWord(here)}\`, or name another session.`,
  );
}
