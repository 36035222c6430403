import { dlopen, ptr } from "bun:ffi";
import { closeSync, fsyncSync, openSync } from "node:fs";

// Bun.spawnSync would add a cost of its own to every row, and so flatter the ratios.
const {
  posix_spawn,
  posix_spawn_file_actions_init,
  posix_spawn_file_actions_addopen,
  posix_spawn_file_actions_addchdir_np,
  posix_fadvise,
  wait4,
} = dlopen("libc.so.6", {
  posix_spawn: { args: ["ptr", "ptr", "ptr", "ptr", "ptr", "ptr"], returns: "i32" },
  posix_spawn_file_actions_init: { args: ["ptr"], returns: "i32" },
  posix_spawn_file_actions_addopen: { args: ["ptr", "i32", "ptr", "i32", "u32"], returns: "i32" },
  posix_spawn_file_actions_addchdir_np: { args: ["ptr", "ptr"], returns: "i32" },
  posix_fadvise: { args: ["i32", "i64", "i64", "i32"], returns: "i32" },
  wait4: { args: ["i32", "ptr", "i32", "ptr"], returns: "i32" },
}).symbols;

export interface Launch {
  /** The program's absolute path first. */
  argv: string[];
  env: Record<string, string>;
  cwd: string;
  stdin?: string;
}

/** Kept for good, since C holds pointers to them. */
const strings: Buffer[] = [];

const WARM_UP_ROUNDS = 20;
const DONT_NEED = 4;

/** A program that was just written starts faster than one read back from disk, which is what users run. */
export function dropFromPageCache(program: string): void {
  const descriptor = openSync(program, "r");
  fsyncSync(descriptor);
  posix_fadvise(descriptor, 0, 0, DONT_NEED);
  closeSync(descriptor);
}

/** The programs take turns, so that load weighs on all alike. */
export function medianTimes(launches: Record<string, Launch>, rounds: number): Map<string, number> {
  const rows = Object.entries(launches).map(([name, each]) => ({
    name,
    time: timerFor(each),
    samples: [] as number[],
  }));
  for (let round = -WARM_UP_ROUNDS; round < rounds; round++) {
    // A new order each round, so that no row always follows the same one.
    const order = rows.map((row) => ({ row, key: Math.random() })).sort((a, b) => a.key - b.key);
    for (const { row } of order) {
      const elapsed = row.time();
      if (round >= 0) row.samples.push(elapsed);
    }
  }
  return new Map(rows.map(({ name, samples }) => [name, samples.sort((a, b) => a - b)[samples.length >> 1] ?? 0]));
}

/** Returns a function that runs the program once and gives its wall time in milliseconds. */
export function timerFor({ argv, env, cwd, stdin = "/dev/null" }: Launch): () => number {
  const actions = Buffer.from(new ArrayBuffer(256));
  posix_spawn_file_actions_init(actions);
  posix_spawn_file_actions_addchdir_np(actions, cString(cwd));
  for (const [descriptor, path] of [stdin, "/dev/null", "/dev/null"].entries()) {
    posix_spawn_file_actions_addopen(actions, descriptor, cString(path), descriptor === 0 ? 0 : 1, 0);
  }
  const program = cString(argv[0] ?? "");
  const [args, variables] = [vector(argv), vector(Object.entries(env).map((pair) => pair.join("=")))];
  const [pid, status] = [new Int32Array(1), new Int32Array(1)];
  return () => {
    const began = Bun.nanoseconds();
    const failure = posix_spawn(pid, program, actions, null, args, variables);
    if (failure === 0) wait4(pid[0] ?? 0, status, 0, null);
    const elapsed = (Bun.nanoseconds() - began) / 1e6;
    if (failure !== 0 || status[0] !== 0) throw new Error(`failed: ${argv.join(" ")}`);
    return elapsed;
  };
}

function cString(text: string): Buffer {
  const bytes = Buffer.from(new ArrayBuffer(Buffer.byteLength(text) + 1));
  bytes.write(text);
  strings.push(bytes);
  return bytes;
}

function vector(texts: string[]): BigUint64Array {
  return BigUint64Array.from([...texts.map((text) => BigInt(ptr(cString(text)))), 0n]);
}
