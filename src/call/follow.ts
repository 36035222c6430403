import { resolve } from "node:path";
import { findCheckout, isLinked } from "../checkout/checkout.ts";
import {
  changesDirectory,
  commandNameOf,
  definesDirectoryChange,
  endsInCd,
  isLone,
  literalTarget,
} from "../script/directory-commands.ts";
import type { SimpleCommand } from "../script/parser.ts";
import { mentionsCd } from "../script/tokens.ts";
import type { Follow } from "../session/config.ts";
import { sessionPosition } from "../session/directory.ts";
import { alreadyThereHint } from "../session/move/move.ts";
import { isAlias } from "../session/session.ts";
import { hashedName } from "../session/store/locations.ts";
import { folderOfSession } from "../session/store/state-folder.ts";
import { realPath, realPathOrGiven } from "../system/native-files.ts";
import { PATH_LIMIT } from "../system/paths.ts";
import { printable } from "../system/text.ts";
import type { Call } from "./call.ts";

// Decides which `cd` in a command moves the session, and what to say of one that does not. Such a `cd`, as in
// `cd x && make`, is called a visit.

export interface FollowRule {
  /** What moves the session in this call. */
  mode: Follow;
  /** The command is a single `cd`. That is recorded even if it goes nowhere, since it repairs a broken directory. */
  isLoneCd: boolean;
  /** The command passes through another checkout, where a host with a directory of its own must not stay. */
  isVisit: boolean;
  /** For a `cd` that will not do what the agent probably expects. */
  remark: string | null;
}

/** Bounds the work, since each visited directory costs a search for its checkout. */
const MAX_VISITS = 64;

export function followRule(call: Call): FollowRule {
  const { text, script } = call.command;
  const commands = script?.commands ?? [];
  const isLoneCd = commands.length === 1 && commands.every((each) => changesDirectory(each) && isLone(text, each));
  const mustReturn = call.returnsFromVisit && !isAlias(call.session) && call.reason !== "recovery";
  if (mustReturn && leavesCheckout(commands, call))
    return { mode: "last", isLoneCd, isVisit: true, remark: endsInCd(call.command) ? null : staysLine(call) };
  let mode = call.follow;
  if (isAlias(call.session)) mode = "never";
  else if (isLoneCd && call.reason === "recovery") mode = "last";
  const rule = { mode: "never", isLoneCd, isVisit: false, remark: null } as const;
  // The host sees the move itself, so cdsh has nothing to do or say.
  if (mode === "host" || (script === null && call.follow === "host")) return rule;
  if (script !== null) return { ...rule, mode, remark: visitRemark(commands, call, mode) };
  const mayMove = mode === "always" ? mentionsCd(text) : endsInCd(call.command);
  return { ...rule, mode, remark: mayMove ? staysLine(call, "could not parse this command") : null };
}

export function staysLine({ session, config }: Pick<Call, "session" | "config">, cause?: string): string {
  const stays = `the session stays in ${printable(sessionPosition(session.record, config).directory)}`;
  return cause === undefined ? stays : `${cause}, so ${stays}`;
}

/** The message for a `cd` that the agent may wrongly expect to move the session. Null if none is needed. */
function visitRemark(commands: SimpleCommand[], call: Call, follow: Follow): string | null {
  if (commands.length === 0) return null;
  const cds = commands.filter((command) => !command.inSubshell && changesDirectory(command));
  const { record } = call.session;
  const [first] = commands;
  const firstTarget = first && first === cds[0] && call.reason === "session" ? literalTarget(first) : null;
  const hint = firstTarget === null ? null : alreadyThereHint(record.workspace, call.directory, firstTarget);
  if (hint) return hint;
  const hasClosingCd = cds.some(({ isClosing }) => isClosing);
  if (follow === "always" || (follow === "last" && hasClosingCd)) return null;

  const last = commands.at(-1);
  const lastName = (last && commandNameOf(last)) ?? "";
  const endsInCdFunction = last?.isClosing && commands.some((each) => definesDirectoryChange(each, lastName));
  if (endsInCdFunction) return `${printable(lastName)} changes directory only for this command; ${staysLine(call)}`;
  if (cds.length === 0) return null;
  const sessionDirectory = sessionPosition(record, call.config).directory;
  const visited = visitedDirectories(cds, call.directory).at(-1) ?? null;
  const realVisited = visited && realPath(visited);
  if (realVisited === sessionDirectory) return null;
  // `cd x && pwd` asks to see that a move has worked.
  const endsInPwd = lastName === "pwd" && !last?.inSubshell && cds.at(-1) === commands.at(-2);
  const isMissing = visited !== null && realVisited === null;
  // The `cd` will fail, since no earlier command can have made the directory.
  if (isMissing && cds.at(-1) === first) return null;
  const isWorthSaying =
    hasClosingCd ||
    endsInPwd ||
    isMissing ||
    (realVisited !== null && isInAnotherCheckout(realVisited, sessionDirectory));
  if (!isWorthSaying) return null;
  const line = `${visited === null ? "that directory" : printable(visited)} is only visited; ${staysLine(call)}`;
  return visited === null ? line : unlessSaidBefore(call, line);
}

/** Gives each line once. A model that goes on visiting a place has understood, and a repeat would only cost tokens. */
function unlessSaidBefore({ session }: Call, line: string): string | null {
  const said = folderOfSession(session.id, "visits");
  const name = hashedName(line);
  if (said.modifiedAt(name) !== null) return null;
  said.touch(name);
  return line;
}

/**
 * Whether a visit leads to another checkout. From a linked worktree, a visit to an unknown place or to no checkout
 * counts too.
 */
function leavesCheckout(commands: SimpleCommand[], { directory }: Call): boolean {
  const visits = commands.filter((command) => !command.inSubshell && !command.isClosing && changesDirectory(command));
  const checkout = visits.length > 0 ? findCheckout(directory) : null;
  if (checkout === null) return false;
  if (visits.length > MAX_VISITS) return true;
  const isWorktree = isLinked(checkout);
  return visitedDirectories(visits, directory).some((place) => {
    const root = place && findCheckout(realPathOrGiven(place))?.root;
    return root ? root !== checkout.root : isWorktree;
  });
}

/** Where each `cd` leads, or null when the text does not say. */
function visitedDirectories(cds: SimpleCommand[], start: string): (string | null)[] {
  let directory: string | null = start;
  return cds.map((command) => {
    const target = literalTarget(command);
    const isKnown = target !== null && (directory !== null || target.startsWith("/"));
    directory = isKnown ? resolve(directory ?? "/", target) : null;
    if (directory !== null && directory.length > PATH_LIMIT) directory = null;
    return directory;
  });
}

function isInAnotherCheckout(directory: string, other: string): boolean {
  const root = findCheckout(directory)?.root;
  return root !== undefined && root !== findCheckout(other)?.root;
}
