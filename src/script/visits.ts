import { findCheckout } from "../checkout/checkout.ts";
import type { Config, Follow } from "../session/config.ts";
import { sessionPosition } from "../session/directory.ts";
import { alreadyThereHint } from "../session/move.ts";
import type { Session } from "../session/session.ts";
import { realPath } from "../system/files.ts";
import { resolve } from "../system/paths.ts";
import { printable } from "../system/text.ts";
import { changesDirectory, literalTarget, nameOf } from "./directory-commands.ts";
import { mayHoldCd } from "./may-hold-cd.ts";
import type { SimpleCommand, Word } from "./parser.ts";

export interface Start {
  session: Session;
  directory: string;
  /** `recovery`: the session's directory is broken, and this call is one of those that may run anyway. */
  reason: "session" | "workdir" | "recovery";
  /** Replaces the call's script. */
  script?: string;
}

/** One line for a `cd` that will not do what the agent probably expects, or null. */
export function visitNotice(commands: SimpleCommand[], start: Start, config: Config, follow: Follow): string | null {
  const cds = commands.filter((command) => !command.inSubshell && changesDirectory(command));
  const { record } = start.session;
  const [first] = commands;
  const firstTarget = first && first === cds[0] && start.reason === "session" ? literalTarget(first) : null;
  const hint = firstTarget === null ? null : alreadyThereHint(record.workspace, start.directory, firstTarget);
  if (hint) return hint;
  const hasClosingCd = cds.some(({ isClosing }) => isClosing);
  if (follow === "always" || (follow === "last" && hasClosingCd)) return null;

  const home = sessionPosition(record, config).directory;
  const stays = `the session stays in ${printable(home)}`;
  const last = commands.at(-1);
  const mover = last?.isClosing && commands.find((each) => definesMover(each, nameOf(last) ?? ""));
  if (mover) return `${printable(nameOf(last) ?? "")} changes directory only for this command; ${stays}`;
  const visited = lastVisited(cds, start.directory);
  const real = visited && realPath(visited);
  if (real === home) return null;
  // `cd x && pwd` asks to see that a move has worked.
  const isChecked = last !== undefined && !last.inSubshell && nameOf(last) === "pwd" && cds.at(-1) === commands.at(-2);
  // A missing directory is new only if an earlier command can have made it.
  const isNew = visited !== null && real === null && cds.at(-1) !== first;
  if (cds.length === 0 || (visited !== null && real === null && !isNew)) return null;
  const isWorthSaying = hasClosingCd || isChecked || isNew || (real !== null && isInAnotherCheckout(real, home));
  return isWorthSaying ? `${visited === null ? "that directory" : printable(visited)} is only visited; ${stays}` : null;
}

/** A `cd` in the body of the function `name`, or an alias of that name with one. */
function definesMover(command: SimpleCommand, name: string): boolean {
  if (command.inFunction === name) return !command.inSubshell && changesDirectory(command);
  const isIt = ({ raw }: Word): boolean => raw.replace(/^['"]/, "").startsWith(`${name}=`) && mayHoldCd(raw);
  return nameOf(command) === "alias" && command.words.some(isIt);
}

function lastVisited(cds: SimpleCommand[], start: string): string | null {
  let directory: string | null = cds.length > 0 ? start : null;
  for (const command of cds) {
    const target = literalTarget(command);
    directory =
      target !== null && (directory !== null || target.startsWith("/")) ? resolve(directory ?? "/", target) : null;
  }
  return directory;
}

function isInAnotherCheckout(directory: string, home: string): boolean {
  const root = findCheckout(directory)?.root;
  return root !== undefined && root !== findCheckout(home)?.root;
}
