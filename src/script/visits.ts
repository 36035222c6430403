import { resolve } from "node:path";
import { findCheckout } from "../session/checkout.ts";
import type { Config, Follow } from "../session/config.ts";
import { sessionPosition } from "../session/directory.ts";
import { alreadyThereHint } from "../session/move.ts";
import type { Session } from "../session/session.ts";
import { realPath } from "../system/files.ts";
import { printable } from "../system/text.ts";
import { changesDirectory, literalTarget } from "./directory-commands.ts";
import type { SimpleCommand } from "./parser.ts";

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
  if (follow === "always" || (follow === "last" && cds.some(({ isClosing }) => isClosing))) return null;

  const visited = lastVisited(cds, start.directory);
  if (visited === null) return null;
  const home = sessionPosition(record, config).directory;
  const real = realPath(visited);
  // A missing directory is new only if an earlier command can have made it.
  const isWorthSaying = real === null ? cds.at(-1) !== first : isInAnotherCheckout(real, home);
  return isWorthSaying ? `${printable(visited)} is only visited; the session stays in ${printable(home)}` : null;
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
