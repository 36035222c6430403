import { isAlias } from "../session/session.ts";
import type { Guard } from "../session/store/guard-record.ts";
import { configFile, sessionFile, sessionFolder, stateDirectory, temporaryFolder } from "../session/store/locations.ts";
import type { Session } from "../session/types.ts";
import { isLinux } from "../system/libc.ts";
import { realPath, realPathOrGiven } from "../system/native-files.ts";
import { homeDirectory, isWithin, xdgDirectory } from "../system/paths.ts";
import { resolveLinks } from "../system/resolve-links.ts";
import { closedCheckout, type FenceBounds, foldersAboveClosed } from "./fence.ts";

// Adds to a guard (the paths that the user allows a session) the devices and folders that every program needs.

/** Everything that a guarded call may touch, as real paths. The kernel back ends and `check` share it. */
export interface Policy {
  write: string[];
  /** Set for a fence, which closes only these. `write` then names what stays open inside them. */
  closed?: string[];
  /** Existing files here may be written, but none made or removed. */
  devices: string[];
  /** Readable besides the above. Null leaves everything readable. */
  read: string[] | null;
  /** cdsh's own folders among `write`, which must be made before the guard takes effect. */
  ownFolders: string[];
  /** The TMPDIR to give the command. Null when the usual one is writable. */
  temporary: string | null;
}

const SYSTEM_FOLDERS = isLinux
  ? ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/proc", "/sys", "/run", "/nix", "/snap"]
  : [
      "/usr",
      "/bin",
      "/sbin",
      "/opt",
      "/System",
      "/Library",
      "/Applications",
      "/private/etc",
      "/private/var/db",
      "/private/var/select",
      "/nix",
    ];

const BASIC_DEVICES = ["null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts"].map((name) => `/dev/${name}`);

export function fenceBounds({ write, gitWrite, spare = [], otherCheckouts }: Guard): FenceBounds {
  const open = [...spare, realPathOrGiven(stateDirectory())];
  const holdsNoCheckout = (path: string): boolean => !otherCheckouts.some((root) => isWithin(root, path));
  return { closed: otherCheckouts, write: [...write, ...gitWrite, ...open.filter(holdsNoCheckout)] };
}

function fencePolicy(session: Session, fence: Guard): Policy {
  const bounds = fenceBounds(fence);
  const usualTemporary = realPath(process.env.TMPDIR || "/tmp") ?? "/";
  const isUsable =
    closedCheckout(bounds, usualTemporary) === null &&
    !(isLinux && foldersAboveClosed(bounds).includes(usualTemporary));
  const temporary = isUsable ? null : resolveLinks(temporaryFolder(sessionFolder(session.id)));
  const ownFolders = temporary ? [temporary] : [];
  return { ...bounds, write: [...bounds.write, ...ownFolders], devices: [], read: null, ownFolders, temporary };
}

export function policyFor(session: Session, guard: Guard): Policy {
  if (guard.isFence) return fencePolicy(session, guard);
  const state = realPathOrGiven(stateDirectory());
  const inState = (path: string): string => state + path.slice(stateDirectory().length);
  const guarded = [session.record.workspace, state, ...guard.otherCheckouts];
  const isUnguarded = (path: string): boolean => !guarded.some((root) => isWithin(root, path) || isWithin(path, root));
  const holdsNothingGuarded = (path: string): boolean =>
    !isWithin(path, state) && !guarded.some((root) => isWithin(root, path));

  const usualTemporary = realPath(process.env.TMPDIR || "/tmp");
  const shared = [...new Set([realPath("/tmp"), usualTemporary, realPath("/dev/shm")])]
    .filter((path) => path !== null)
    .filter(isUnguarded);
  const ownTemporary = inState(temporaryFolder(sessionFolder(session.id)));
  const ownFolders = [ownTemporary, ...(isAlias(session) ? [] : [inState(sessionFile(session.id, "inbox"))])];
  return {
    write: [
      ...guard.write,
      ...guard.gitWrite,
      ...(guard.spare ?? []).filter(holdsNothingGuarded),
      ...shared,
      ...ownFolders,
    ],
    devices: isUnguarded("/dev") ? ["/dev"] : BASIC_DEVICES,
    read: guard.read && [...guard.read, ...guard.gitRead, ...SYSTEM_FOLDERS, ...neededToRun(session)],
    ownFolders,
    temporary: usualTemporary !== null && shared.includes(usualTemporary) ? null : ownTemporary,
  };
}

/** What cdsh reads to save a `cd`, and what git will not start without. */
function neededToRun(session: Session): string[] {
  const git = [`${homeDirectory()}/.gitconfig`, `${xdgDirectory("XDG_CONFIG_HOME", ".config")}/git`];
  const paths = [process.execPath, configFile(), sessionFolder(session.id), sessionFolder(session.record.id), ...git];
  return paths.map(realPath).filter((path) => path !== null);
}
