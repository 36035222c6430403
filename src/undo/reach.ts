import { type Access, checkAccess } from "../guard/check.ts";
import { readGuard } from "../session/guard-record.ts";
import { enclosingCommand, findIdentity, isInsideCommand } from "../session/identity.ts";
import { peekSession } from "../session/session.ts";
import { kindIn, raw, stampOf } from "../system/byte-paths.ts";
import { libc } from "../system/libc.ts";
import { type ByteString, toText } from "../system/text.ts";
import type { Change } from "./changes.ts";

// An agent's command gets no further through the store than it does by itself.

const R_OK = 4;

/** Throws when this process runs in a command whose guard forbids that. */
export function checkReach(access: Access, paths: ByteString[]): void {
  const check = guardCheck(access);
  if (check) paths.forEach(check);
}

/** Without the files that a guard or a sandbox hides from this process. */
export function visiblePart<Each extends Change>(change: Each): Each {
  if (!isInsideCommand()) return change;
  const check = guardCheck("read");
  const isVisible = (path: ByteString): boolean => {
    try {
      check?.(path);
      // A sandbox hides a file by denying it, or by mounting a device over it.
      const stamp = stampOf(path);
      return (
        stamp === null ||
        kindIn(stamp) === "link" ||
        (kindIn(stamp) !== null && libc.access(raw(`${path}\0`), R_OK) === 0)
      );
    } catch {
      return false;
    }
  };
  return { ...change, differences: change.differences.filter(({ path }) => isVisible(path)) };
}

function guardCheck(access: Access): ((path: ByteString) => void) | null {
  const caller = isInsideCommand() ? (enclosingCommand() ?? findIdentity()) : null;
  if (caller === null || readGuard(caller.id) === null) return null;
  const session = peekSession(caller);
  return (path) => checkAccess(session, access, toText(path));
}
