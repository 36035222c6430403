// Moves a large dsh log, beside copying, syncing and comparing it. Usage: bun scripts/bench/relocation.ts [MEGABYTES]
import { randomBytes } from "node:crypto";
import { appendFileSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { zstdCompressSync } from "node:zlib";
import { projectKey } from "../../src/hosts/dsh/home.ts";
import { ROOT } from "../compile.ts";

const ROUNDS = 3;
const megabytes = Number(process.argv[2] ?? 1024);
// Not /tmp, which may be memory.
const home = realpathSync(mkdtempSync("/var/tmp/cdsh-bench-"));
const workspaces = [join(home, "a"), join(home, "b")] as const;
const folderIn = (workspace: string): string => join(home, ".dsh/sessions", projectKey(workspace), "big");
const logIn = (workspace: string): string => join(folderIn(workspace), "session.jsonl.zstd");

try {
  writeLog();
  const rounds = Array.from({ length: ROUNDS }, (_, round) => measureRound(round));
  const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;
  const floor = median(rounds.map((round) => round.floor));
  const move = median(rounds.map((round) => round.move));
  console.log(`Relocating a ${megabytes} MiB dsh log, median of ${ROUNDS}`);
  console.log(`  cp, sync and cmp  ${floor.toFixed(2)} s`);
  console.log(`  cdsh relocate     ${move.toFixed(2)} s, ${(move / floor).toFixed(2)}x (limit 3x)`);
  console.log(`  peak memory       ${Math.max(...rounds.map((round) => round.memory)).toFixed(0)} MB (limit 200 MB)`);
} finally {
  rmSync(home, { recursive: true, force: true });
}

function writeLog(): void {
  const [cwd] = workspaces;
  for (const folder of [...workspaces, folderIn(cwd)]) mkdirSync(folder, { recursive: true });
  const frame = (row: object): Buffer => zstdCompressSync(`${JSON.stringify(row)}\n`);
  appendFileSync(logIn(cwd), frame({ type: "session", version: 0, id: "big", createdAt: 1, cwd, delegationDepth: 0 }));
  const event = frame({ type: "filler", data: randomBytes(1 << 20).toString("base64") });
  for (let size = 0; size < megabytes * 2 ** 20; size += event.length) appendFileSync(logIn(cwd), event);
  timed(["sync", logIn(cwd)]);
}

function measureRound(round: number): { floor: number; move: number; memory: number } {
  const [from, to] = round % 2 === 0 ? workspaces : [workspaces[1], workspaces[0]];
  const copy = join(home, "copy");
  const floor = timed(["sh", "-c", 'cp "$0" "$1" && sync "$1" && cmp "$0" "$1"', logIn(from), copy]);
  rmSync(copy);
  const move = timed([join(ROOT, "dist/cdsh"), "relocate", to, "--host", "dsh", "--session", "big", "--yes"]);
  return { floor: floor.seconds, move: move.seconds, memory: move.memory };
}

function timed(command: string[]): { seconds: number; memory: number } {
  const began = performance.now();
  const { success, stderr, resourceUsage } = Bun.spawnSync(command, { env: { HOME: home, PATH: process.env.PATH } });
  if (!success) throw new Error(`${command[0]} failed: ${stderr}`);
  return { seconds: (performance.now() - began) / 1000, memory: resourceUsage.maxRSS / 1e6 };
}
