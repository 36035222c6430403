import { systemError } from "./errors.ts";
import { cString, EAGAIN, EINTR, errno, FFI, LIBRARY, libc, O_CLOEXEC, O_NONBLOCK } from "./libc.ts";

// Named pipes, and waiting on descriptors. `node:fs` has neither mkfifo(3) nor poll(2).

const { dlopen, I32, POINTER, U64 } = FFI;
const calls = dlopen(LIBRARY, {
  mkfifo: { args: [POINTER, I32], returns: I32 },
  poll: { args: [POINTER, U64, I32], returns: I32 },
}).symbols;

const [O_WRONLY, O_RDWR] = [1, 2];
const POLLIN = 1;
const PRIVATE_MODE = 0o600;

const buffer = Buffer.allocUnsafe(8192);

/** Makes the pipe and opens both of its ends, so that it never reports an end of file. */
export function makePipe(path: string): number {
  const descriptor = calls.mkfifo(cString(path), PRIVATE_MODE) === 0 ? open(path, O_RDWR) : -1;
  if (descriptor < 0) throw systemError(path);
  return descriptor;
}

/** Returns the descriptor, which is negative when the pipe has no reader. */
export function openPipeToWrite(path: string): number {
  return open(path, O_WRONLY);
}

function open(path: string, mode: number): number {
  return libc.open(cString(path), mode | O_NONBLOCK | O_CLOEXEC);
}

/** Writes all of the text. False when the reader has gone, or has taken nothing for `timeoutMs`. */
export function send(descriptor: number, text: string, timeoutMs: number): boolean {
  let bytes = Buffer.from(text);
  for (let deadline = performance.now() + timeoutMs; bytes.length > 0; ) {
    const count = Number(libc.write(descriptor, bytes, bytes.length));
    if (count > 0) [bytes, deadline] = [bytes.subarray(count), performance.now() + timeoutMs];
    else if (![EAGAIN, EINTR].includes(errno()) || performance.now() >= deadline) return false;
    else Bun.sleepSync(1);
  }
  return true;
}

/** Reads whatever waits in the pipe, as one character for each byte. */
export function receive(descriptor: number): string {
  let text = "";
  for (let count = buffer.length; count === buffer.length; ) {
    count = Number(libc.read(descriptor, buffer, buffer.length));
    if (count > 0) text += buffer.toString("latin1", 0, count);
  }
  return text;
}

/** Waits up to `timeoutMs`. Returns the descriptors that can be read, or whose other end has gone. */
export function waitFor(descriptors: number[], timeoutMs: number): number[] {
  // A `struct pollfd` is two 32-bit words: `fd`, then `events` in the lower half and `revents` in the upper.
  const table = Int32Array.from(descriptors.flatMap((descriptor) => [descriptor, POLLIN]));
  calls.poll(table, descriptors.length, Math.ceil(Math.max(timeoutMs, 0)));
  return descriptors.filter((_, index) => (table[index * 2 + 1] as number) >>> 16 !== 0);
}
