import { findCheckout } from "../../checkout/checkout.ts";
import { ignoredAmong } from "../../checkout/files.ts";
import { type Access, checkAccess } from "../../guard/check.ts";
import { readGuard } from "../../session/guard-record.ts";
import { enclosingCommand, findIdentity, isInsideCommand } from "../../session/identity.ts";
import { checkoutOf, isKin } from "../../session/presence.ts";
import { peekSession, type Session } from "../../session/session.ts";
import { kindIn, raw, stampOf } from "../../system/byte-paths.ts";
import { CdshError, isSystemError } from "../../system/errors.ts";
import { libc } from "../../system/libc.ts";
import { isWithin, pathBelow } from "../../system/paths.ts";
import { type ByteString, toBytes, toText } from "../../system/text.ts";
import type { Change, ChangedPath } from "../timeline/changes.ts";

const R_OK = 4;

/** An agent's command gets no further through the store than it does by itself. For the user, all is in reach. */
export class Reach {
  /** The session whose command this process runs in. */
  readonly session: Session | null;
  private readonly isGuarded: boolean;

  constructor() {
    const caller = isInsideCommand() ? (enclosingCommand() ?? findIdentity()) : null;
    this.session = caller && peekSession(caller);
    this.isGuarded = caller !== null && readGuard(caller.id) !== null;
  }

  includes(change: Change): boolean {
    return this.session === null || isInReach(this.session, change);
  }

  /** Throws when a guard forbids that. */
  check(access: Access, paths: Iterable<ByteString>): void {
    if (this.isGuarded) for (const path of paths) checkAccess(this.session as Session, access, toText(path));
  }

  /** Without the files that a guard or a sandbox hides from this process, or that lie in another's other projects. */
  differencesOf(change: Change): ChangedPath[] {
    return this.session === null ? change.differences : change.differences.filter(({ path }) => this.isVisible(path));
  }

  /** Why a file's content is not shown. Ignored files hold the secrets that hosts' rules deny. */
  withheld(change: Change, isDenied: (path: string) => boolean): (path: ByteString) => string | undefined {
    if (this.session === null) return () => undefined;
    const shown = new Set(shareablePaths(change));
    return (path) => (shown.has(path) && !isDenied(toText(path)) ? undefined : "its content is shown only to the user");
  }

  private isVisible(path: ByteString): boolean {
    try {
      this.check("read", [path]);
      // A sandbox hides a file by denying it, or by mounting a device over it.
      const stamp = stampOf(path);
      return (
        stamp === null ||
        kindIn(stamp) === "link" ||
        (kindIn(stamp) !== null && libc.access(raw(`${path}\0`), R_OK) === 0)
      );
    } catch (error) {
      if (error instanceof CdshError || isSystemError(error)) return false;
      throw error;
    }
  }
}

/** The session's own changes, and those of its repository or workspace. */
export function isInReach({ id, record }: Pick<Session, "id" | "record">, change: Change): boolean {
  const authors = change.session === null ? [] : [change.session, ...(change.call?.owners ?? [])];
  if (authors.some((each) => each === id || isKin(record, each))) return true;
  const own = [record.workspace, checkoutOf(record)].flatMap(
    (place) => (place && findCheckout(place)?.commonDirectory) ?? [],
  );
  return change.repositories.some((each) => own.includes(each)) || change.roots.includes(record.workspace);
}

/** Those that lie in one of the change's checkouts or workspaces, and that git does not ignore there. */
function shareablePaths({ roots, repositories, differences }: Change): ByteString[] {
  return roots
    .filter((root) => root !== "" && !repositories.includes(root))
    .flatMap((root) => {
      const top = toBytes(root);
      const names = differences
        .filter(({ path }) => isWithin(path, top) && !path.includes("/.git/"))
        .map(({ path }) => pathBelow(path, top) as ByteString)
        .filter(Boolean);
      // A worktree that is gone has the rules of its repository's main checkout.
      const rules = [root, ...repositories]
        .map((each) => findCheckout(each))
        .find((checkout) => checkout && repositories.includes(checkout.commonDirectory));
      if (!rules && repositories.length > 0) return [];
      const ignored = rules ? ignoredAmong(rules.root, names) : new Set<string>();
      return names
        .filter((name) => !ignored.has(name) && !/(^|\/)\.env(\.|$)/.test(name))
        .map((name) => `${top}/${name}` as ByteString);
    });
}
