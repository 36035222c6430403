import { accessSync, constants } from "node:fs";
import { findCheckout } from "../../checkout/checkout.ts";
import { ignoredAmong } from "../../checkout/files.ts";
import { type Access, checkAccess } from "../../guard/check.ts";
import { checkoutOf, isRelated } from "../../session/activity/presence.ts";
import { enclosingCommand, findIdentity, isInsideCommand } from "../../session/identity.ts";
import { peekSession } from "../../session/session.ts";
import { readGuard } from "../../session/store/guard-record.ts";
import type { Session } from "../../session/types.ts";
import { raw } from "../../system/byte-paths.ts";
import { CdshError, succeeds } from "../../system/errors.ts";
import { isWithin, pathBelow } from "../../system/paths.ts";
import { kindIn, stampOf } from "../../system/stamps.ts";
import { type ByteString, toBytes, toText } from "../../system/text.ts";
import type { Change, ChangedPath } from "../timeline/changes.ts";

// What `changes` and `undo` may show and touch when an agent runs them.

/** Limits an agent's command to the files that it could reach without the store. The user reaches everything. */
export class AgentAccess {
  /** The session whose command this process runs in. Null for the user. */
  readonly session: Session | null;
  private readonly isGuarded: boolean;

  constructor() {
    const caller = isInsideCommand() ? (enclosingCommand() ?? findIdentity()) : null;
    this.session = caller && peekSession(caller);
    this.isGuarded = caller !== null && readGuard(caller.id) !== null;
  }

  includes(change: Change): boolean {
    return this.session === null || isVisibleTo(this.session, change);
  }

  /** Throws when the session's guard forbids this access. */
  check(access: Access, paths: Iterable<ByteString>): void {
    if (this.isGuarded) for (const path of paths) checkAccess(this.session as Session, access, toText(path));
  }

  /** A change's differences, without the files that a guard or a sandbox hides from this process. */
  differencesOf(change: Change): ChangedPath[] {
    return this.session === null ? change.differences : change.differences.filter(({ path }) => this.isVisible(path));
  }

  /**
   * Returns a function that says why a file's content is not shown, if so. An agent is not shown ignored files, since
   * they hold the secrets that hosts' rules deny.
   */
  withheld(change: Change, isDenied: (path: string) => boolean): (path: ByteString) => string | undefined {
    if (this.session === null) return () => undefined;
    const shown = new Set(shareablePaths(change));
    return (path) => (shown.has(path) && !isDenied(toText(path)) ? undefined : "its content is shown only to the user");
  }

  private isVisible(path: ByteString): boolean {
    return succeeds(() => {
      this.check("read", [path]);
      // A sandbox hides a file by denying it, or by mounting a device over it.
      const stamp = stampOf(path);
      if (stamp === null || kindIn(stamp) === "link") return;
      if (kindIn(stamp) === null) throw new CdshError(`${toText(path)} is hidden by a device`);
      accessSync(raw(path), constants.R_OK);
    });
  }
}

/** Whether a change is the session's own, or was made in its repository or workspace. */
export function isVisibleTo({ id, record }: Pick<Session, "id" | "record">, change: Change): boolean {
  const authors = change.session === null ? [] : [change.session, ...(change.call?.owners ?? [])];
  if (authors.some((each) => each === id || isRelated(record, each))) return true;
  const ownRepositories = [record.workspace, checkoutOf(record)].flatMap(
    (folder) => (folder && findCheckout(folder)?.commonDirectory) ?? [],
  );
  return change.repositories.some((each) => ownRepositories.includes(each)) || change.roots.includes(record.workspace);
}

/** The paths that lie in one of the change's checkouts or workspaces, and that git does not ignore there. */
function shareablePaths({ roots, repositories, differences }: Change): ByteString[] {
  return roots
    .filter((root) => root !== "" && !repositories.includes(root))
    .flatMap((root) => {
      const top = toBytes(root);
      const names = differences
        .filter(({ path }) => isWithin(path, top) && !path.includes("/.git/"))
        .map(({ path }) => pathBelow(path, top))
        .filter(Boolean);
      // A worktree that is gone has the ignore rules of its repository's main checkout.
      const rulesCheckout = [root, ...repositories]
        .map((each) => findCheckout(each))
        .find((checkout) => checkout && repositories.includes(checkout.commonDirectory));
      if (!rulesCheckout && repositories.length > 0) return [];
      const ignored = rulesCheckout ? ignoredAmong(rulesCheckout.root, names) : new Set<string>();
      return names
        .filter((name) => !ignored.has(name) && !/(^|\/)\.env(\.|$)/.test(name))
        .map((name) => `${top}/${name}` as ByteString);
    });
}
