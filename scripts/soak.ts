// Many sessions at once, with calls killed at random. Each call that finishes must have run where its session was.
// With `undo` as the first argument, plays undo's model test from fresh seeds instead.
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { parseArgs } from "node:util";
import { whyGuardIsUnavailable } from "../src/guard/enforce.ts";
import { ROOT } from "./compile.ts";

// That module ends the process.
if (process.argv[2] === "undo") await import(`${ROOT}/tests/e2e/undo/model/soak.js`);

const { values: options } = parseArgs({
  options: { calls: { type: "string", default: "10000" }, sessions: { type: "string", default: "50" } },
});
const SESSIONS = Number(options.sessions);
const KILLED_SHARE = 0.4;
const BYTES_A_SESSION = 256 << 10;

const home = realpathSync(mkdtempSync(`${tmpdir()}/cdsh-soak-`));
const workspace = `${home}/workspace`;
const totals = { calls: 0, killed: 0, checked: 0, killedMovesSaved: 0 };
const faults: string[] = [];
let usualMs = 100;

await Promise.all(Array.from({ length: SESSIONS }, (_, number) => drive(number)));
await inspectState();
rmSync(home, { recursive: true });
console.log(
  `${totals.calls} calls in ${SESSIONS} sessions; ${totals.killed} killed, ${totals.killedMovesSaved} of them after saving a move`,
);
console.log(`${totals.checked} directories checked; ${faults.length} faults`);
for (const fault of faults.slice(0, 20)) console.log(fault);
process.exit(faults.length === 0 ? 0 : 1);

async function drive(number: number): Promise<void> {
  const id = `session ${number}`;
  const places = ["a", "b", "c d"].map((name) => `${workspace}/${number}/${name}`);
  for (const place of places) mkdirSync(place, { recursive: true });
  if (number % 5 === 0 && !whyGuardIsUnavailable()) await call(id, ["guard", "set", "--write", String(number)]);
  // After a killed move either directory is right, until a call shows which.
  let possible = [workspace];
  while (totals.calls < Number(options.calls)) {
    totals.calls++;
    const target = pick(places);
    const { args, moves } = pick([
      { args: ["-c", "pwd -P"], moves: false },
      { args: ["-c", `pwd -P; cd '${target}' && true`], moves: false },
      { args: ["-c", `pwd -P; cd '${target}'`], moves: true },
      { args: ["exec", "--", "pwd", "-P"], moves: false },
      { args: ["cd", target], moves: true },
    ]);
    const { stdout, wasKilled } = await call(id, args, Math.random() < KILLED_SHARE);
    if (stdout.endsWith("\n")) {
      const ranIn = stdout.slice(0, -1);
      totals.checked++;
      if (!possible.includes(ranIn)) faults.push(`${id} ran in ${ranIn}, not ${possible.join(" or ")}`);
      if (ranIn !== possible[0]) totals.killedMovesSaved++;
      possible = [ranIn];
    }
    if (moves) possible = wasKilled ? [...possible, target] : [target];
  }
}

async function call(id: string, args: string[], kill = false): Promise<{ stdout: string; wasKilled: boolean }> {
  const began = performance.now();
  const env = { HOME: home, PATH: "/usr/bin:/bin", CDSH_SESSION: id };
  const child = Bun.spawn([`${ROOT}/dist/cdsh`, ...args], {
    cwd: workspace,
    env,
    stdio: ["ignore", "pipe", "pipe"],
    detached: true,
  });
  const timer = kill ? setTimeout(killGroup, Math.random() * 0.5 * usualMs, child) : undefined;
  // The pipes close when the call's last process has gone.
  const [stdout, stderr] = await Promise.all([new Response(child.stdout).text(), new Response(child.stderr).text()]);
  const code = await child.exited;
  clearTimeout(timer);
  const wasKilled = child.signalCode === "SIGKILL";
  if (wasKilled) totals.killed++;
  else usualMs += (performance.now() - began - usualMs) / 50;
  if (!wasKilled && code !== 0) faults.push(`${id}: ${args.join(" ")} exited ${code}: ${stderr}`);
  return { stdout, wasKilled };
}

/** As hosts do, the whole process group. */
function killGroup({ pid, exitCode }: Bun.Subprocess): void {
  try {
    if (exitCode === null) process.kill(-pid, "SIGKILL");
  } catch {
    // It finished first.
  }
}

async function inspectState(): Promise<void> {
  const listed = JSON.parse((await call("reader", ["session", "list", "--json"])).stdout) as { session: string }[];
  if (listed.length !== SESSIONS) faults.push(`${listed.length} of ${SESSIONS} sessions can be read`);
  for (const { session } of listed) JSON.parse((await call(session, ["history", "--json"])).stdout);
  const state = `${home}/.local/state/cdsh`;
  const files = readdirSync(state, { recursive: true })
    .map((name) => statSync(`${state}/${name}`))
    .filter((entry) => entry.isFile());
  const bytes = files.reduce((sum, { size }) => sum + size, 0);
  console.log(`the state holds ${files.length} files, ${Math.round(bytes / 1024)} KiB`);
  if (bytes > SESSIONS * BYTES_A_SESSION || files.length > SESSIONS * 8)
    faults.push("the state has grown past its bounds");
}

function pick<Item>(items: Item[]): Item {
  return items[Math.floor(Math.random() * items.length)] as Item;
}
