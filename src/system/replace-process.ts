import { DEBUG_FILE, debug } from "./debug.ts";
import { CdshError, systemError } from "./errors.ts";
import { linkTarget, namesIn } from "./files.ts";
import { addressOf, cString, ENOENT, errno, isLinux, libc } from "./libc.ts";
import { processDirectory } from "./native-files.ts";
import { describeProgram } from "./spawn.ts";
import { printable } from "./text.ts";

// exec(3) for Bun, which has none. The new program must inherit what a real shell would, and nothing of the runtime's.

/** Null removes a variable. The rest of the environment passes through libc, byte for byte. */
export type Variables = Record<string, string | null>;

const SIGPIPE = 13;
const SIGXFSZ = 25;
const SIG_DFL = 0;
const FIONCLEX = isLinux ? 0x5450 : 0x20006602;
const RLIMIT_NOFILE = 7;
const RUNTIME_DESCRIPTORS = ["eventpoll", "eventfd", "timerfd", "pidfd"].map((kind) => `anon_inode:[${kind}]`);

/** Becomes `program`, after undoing what the runtime did to this process at start. */
export function replaceProcess(program: string, argv: (Buffer | string)[], variables: Variables = {}): never {
  debug?.("exec", describeProgram([program, String(argv[1])], processDirectory() ?? undefined));
  // A relative name would mean another file to a cdsh that the command starts elsewhere.
  if (DEBUG_FILE) libc.setenv(cString("CDSH_DEBUG"), cString(DEBUG_FILE), 1);
  for (const name in variables) {
    const value = variables[name] ?? null;
    if (value === null) libc.unsetenv(cString(name));
    else libc.setenv(cString(name), cString(value), 1);
  }
  // FIONCLEX clears close-on-exec, so the program gets the caller's descriptors.
  for (const descriptor of inheritedDescriptors()) libc.ioctl(descriptor, FIONCLEX);
  libc.signal(SIGPIPE, SIG_DFL);
  libc.signal(SIGXFSZ, SIG_DFL);
  if (isLinux) restoreFileLimit();
  libc.execv(cString(program), argumentVector(argv));
  const number = errno();
  const reason = systemError(program, number).message.replace(/, '.*'$/s, "");
  throw new CdshError(`cannot run ${printable(program)}: ${reason}`, number === ENOENT ? 127 : 126);
}

let openBeforeFirstChild: number[] | undefined;

/**
 * Notes the open descriptors before a child is started. The runtime closes a child's pipes late, and they must not pass
 * for the caller's.
 */
export function noteDescriptors(): void {
  openBeforeFirstChild ??= inheritedDescriptors();
}

/** The open descriptors from 3 up that came from the caller. Close your own before asking. */
export function inheritedDescriptors(): number[] {
  // On macOS the runtime's own are kqueues, which no exec inherits.
  const directory = isLinux ? "/proc/self/fd" : "/dev/fd";
  const inherited: number[] = [];
  for (const name of namesIn(directory)) {
    if (Number(name) < 3 || openBeforeFirstChild?.includes(Number(name)) === false) continue;
    const target = isLinux ? linkTarget(`${directory}/${name}`) : name;
    if (target !== null && !RUNTIME_DESCRIPTORS.includes(target)) inherited.push(Number(name));
  }
  return inherited;
}

/** Takes the parent's limit on open files. The runtime raises the soft limit to the hard one, and forgets the old. */
function restoreFileLimit(): void {
  // Each is a `struct rlimit`: the soft limit, then the hard one.
  const own = new BigUint64Array(2);
  const parent = new BigUint64Array(2);
  if (libc.prlimit(process.ppid, RLIMIT_NOFILE, null, parent) !== 0 || parent[0] === parent[1]) return;
  if (libc.prlimit(0, RLIMIT_NOFILE, null, own) === 0 && own[1] === parent[1])
    libc.prlimit(0, RLIMIT_NOFILE, parent, null);
}

/** Builds C's `argv`. The pointers and the strings share one buffer, so that no string can be garbage-collected. */
function argumentVector(argv: (Buffer | string)[]): Buffer {
  const strings = argv.map((argument) => (typeof argument === "string" ? Buffer.from(argument) : argument));
  let offset = 8 * (argv.length + 1);
  const size = strings.reduce((sum, bytes) => sum + bytes.length + 1, offset);
  const block = Buffer.from(new ArrayBuffer(size));
  const address = addressOf(block);
  let slot = 0;
  for (const bytes of strings) {
    slot = block.writeBigUInt64LE(BigInt(address + offset), slot);
    block.set(bytes, offset);
    offset += bytes.length + 1;
  }
  return block;
}
