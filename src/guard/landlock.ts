import { CdshError, systemError } from "../system/errors.ts";
import { namesIn } from "../system/files.ts";
import { addressOf, cString, errno, libc, O_CLOEXEC } from "../system/libc.ts";
import { PATH_LIMIT } from "../system/paths.ts";
import { type FenceBounds, foldersAboveClosed } from "./fence.ts";
import type { Policy } from "./policy.ts";

// The Linux back end of the guard: landlock(7).

// System calls, whose numbers are the same on x64 and arm64.
const OPENAT2 = 437;
const CREATE_RULESET = 444;
const ADD_RULE = 445;
const RESTRICT_SELF = 446;

const AT_FDCWD = -100;
const O_PATH = 0o10000000;
const RESOLVE_NO_SYMLINKS = 4;
const CREATE_RULESET_VERSION = 1;
const RULE_PATH_BENEATH = 1;
const PR_SET_NO_NEW_PRIVS = 38;
const EINVAL = 22;

const EXECUTE = 1 << 0;
const WRITE_FILE = 1 << 1;
const READ_FILE = 1 << 2;
const READ_DIR = 1 << 3;
const MAKE_DEVICES = (1 << 6) | (1 << 11);
const TRUNCATE = 1 << 14;
const READS = EXECUTE | READ_FILE | READ_DIR;
const FILE_RIGHTS = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE;

/** Earlier versions of Landlock cannot stop a file from being truncated. */
const GUARD_ABI = 3;
let abi: number | undefined;

// The memory for the structures that the kernel reads lives as long as the module, so its address holds.
const block = Buffer.from(new ArrayBuffer(2 * PATH_LIMIT));
const address = addressOf(block);
const PATH_OFFSET = 64;

/** Negative when there is no Landlock. */
export function landlockAbi(): number {
  abi ??= Number(libc.syscall(CREATE_RULESET, 0, 0, CREATE_RULESET_VERSION, 0));
  return abi;
}

/** Why Landlock cannot enforce a guard here, or null. */
export function landlockFault(): string | null {
  if (landlockAbi() >= GUARD_ABI) return null;
  return landlockAbi() < 0
    ? "Landlock is missing, switched off or blocked by a container. Use Linux 6.2 or later with `landlock` among its `lsm=` modules"
    : `this kernel has Landlock ABI ${landlockAbi()}, which cannot stop truncation. Use Linux 6.2 or later`;
}

/** Confines this thread, and so the program that it becomes. */
export function restrictWithLandlock(policy: Policy): void {
  // ABI 1 has 13 rights, and each of the next two adds one.
  const supportedRights = (1 << (12 + Math.min(landlockAbi(), GUARD_ABI))) - 1;
  const unrestricted = (policy.read ? 0 : READS) | (policy.closed ? MAKE_DEVICES : 0);
  const handled = supportedRights & ~unrestricted;
  const ruleset = Number(libc.syscall(CREATE_RULESET, writeStruct(handled), 8, 0, 0));
  if (ruleset < 0) throw failure();
  const allow = (paths: string[], rights: number): void => {
    for (const path of paths) allowPath(ruleset, path, rights & handled);
  };
  allow(policy.write, ~MAKE_DEVICES);
  if (policy.closed) allow(entriesOutsideClosed({ ...policy, closed: policy.closed }), ~0);
  allow(policy.devices, READS | WRITE_FILE | TRUNCATE);
  allow(policy.read ?? [], READS);
  // `> /dev/stdout` opens the caller's file again. For a pipe there is no rule to add, and none is needed.
  for (const descriptor of [1, 2]) addRule(ruleset, descriptor, (WRITE_FILE | TRUNCATE) & handled);
  const isRestricted =
    libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) === 0 && libc.syscall(RESTRICT_SELF, ruleset, 0, 0, 0) === 0;
  if (!isRestricted) throw failure();
  libc.close(ruleset);
}

/** The files and folders that together cover all that exists outside the fence's closed checkouts. */
function entriesOutsideClosed(bounds: FenceBounds): string[] {
  const above = foldersAboveClosed(bounds);
  const skipped = new Set([...above, ...bounds.closed]);
  const entries = above.flatMap((folder) => namesIn(folder).map((name) => `${folder === "/" ? "" : folder}/${name}`));
  return entries.filter((path) => !skipped.has(path));
}

/** A path that is missing, or that now passes through a link, grants nothing. */
function allowPath(ruleset: number, path: string, rights: number): void {
  const name = cString(path);
  if (name.length > block.length - PATH_OFFSET) return;
  block.set(name, PATH_OFFSET);
  const how = writeStruct(O_PATH | O_CLOEXEC, 0, RESOLVE_NO_SYMLINKS);
  const descriptor = Number(libc.syscall(OPENAT2, AT_FDCWD, address + PATH_OFFSET, how, 24));
  if (descriptor < 0) return;
  // EINVAL: the path is a file, which cannot take a folder's rights.
  if (!addRule(ruleset, descriptor, rights) && errno() === EINVAL) addRule(ruleset, descriptor, rights & FILE_RIGHTS);
  libc.close(descriptor);
}

function addRule(ruleset: number, descriptor: number, rights: number): boolean {
  return libc.syscall(ADD_RULE, ruleset, RULE_PATH_BENEATH, writeStruct(rights, descriptor), 0) === 0;
}

/** Lays out 64-bit fields, and returns their address. */
function writeStruct(...values: number[]): number {
  block.fill(0, 0, PATH_OFFSET);
  for (let index = 0; index < values.length; index++) block.writeUInt32LE(values[index] ?? 0, 8 * index);
  return address;
}

function failure(): CdshError {
  const { message } = systemError("landlock");
  const remedy = landlockFault() ?? "Guards nest at most 16 deep";
  return new CdshError(`the kernel refused the guard (${message}).\n${remedy}.`);
}
