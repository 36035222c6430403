// Runs inside the sandbox. Plays the scenario on stdin, and prints `{ lost, faults, counts, log }`.
import * as fs from "node:fs";
import { commitManyFiles } from "../../../support/large-checkout.js";
import { SANDBOX_HOME } from "../../../support/sandbox.js";
import { PROGRAMS } from "./commands.js";
import { HOSTS, LINKS } from "./hosts.js";
import { Oracle } from "./oracle.js";
import { backgroundProcesses, isGroupAlive, openGate, signal, until } from "./processes.js";
import { PROJECT } from "./project.js";
import { restoreAll } from "./restore.js";
import { gateOf } from "./scenario.js";

if (import.meta.dir !== "/opt/tests/e2e/undo/model") throw new Error("the player runs only inside the sandbox");

const REFUSED = 125;
const APPROVAL_MS = 2000;

const scenario = await Bun.stdin.json();
const oracle = new Oracle();
const [log, faults] = [[], []];
const counts = { calls: 0, stopped: 0, overlapping: 0, "calls killed": 0, "background signals": 0, undos: 0 };
const sessions = Object.fromEntries(
  Object.entries(scenario.sessions).map(([id, session]) => [id, new HOSTS[session.host](id, session, cdsh)]),
);
/** The calls that wait at their gates, by number. */
const waiting = new Map();
let stepNumber = 0;
/** The disk as it is now, or null when it has changed since it was read. */
let reading = null;

const now = () => (reading ??= oracle.read());
const fault = (text) => faults.push(`step ${stepNumber}: ${text}`);
const existing = (directory) => (fs.existsSync(`${directory}/.`) ? directory : SANDBOX_HOME);

async function cdsh(args, { cwd = "/", env, stdin = "", killAfterMs } = {}) {
  const child = Bun.spawn(["cdsh", ...args], {
    cwd: existing(cwd),
    env: { ...process.env, ...env },
    stdio: [Buffer.from(stdin), "pipe", "pipe"],
    timeout: killAfterMs === undefined ? 60_000 : killAfterMs + 1,
    killSignal: "SIGKILL",
  });
  const [stdout, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  log.push(`${stepNumber}: cdsh ${args.join(" ")} -> ${code} ${(stdout + stderr).trim().slice(0, 1500)}`);
  if (stderr.includes("$bunfs") || (child.signalCode && killAfterMs === undefined))
    fault(`cdsh ${args.join(" ")} crashed or hung: ${stderr}`);
  return { code, stdout, stderr };
}

/** Lets a call act, and notes what it destroyed and wrote. */
async function observe(call, act) {
  const before = now();
  await act();
  reading = null;
  oracle.noteDestroyed(before, now(), call.answerable, stepNumber);
  for (const key of now().keys()) if (!before.has(key)) call.written.add(key);
}

/** A call answers for all that exists when it starts. */
function newCall(fields) {
  return { answerable: new Set(now().keys()), written: new Set(), ...fields };
}

/** Calls that are still running also answer for what a finished one wrote, once its host has reported the end. */
async function reportEnd(call, output) {
  if (call.isReported) return;
  call.isReported = true;
  await call.session.after(call, output);
  if (!call.session.reportsEnds) return;
  for (const other of waiting.values()) for (const key of call.written) if (now().has(key)) other.answerable.add(key);
}

function outputOf({ id }) {
  return fs.readFileSync(`/run/output-${id}`, "utf8");
}

/** Returns whether the call ran. */
async function startCommand({ call: number, session: name, script, waits, killAfterMs, whileAsked }, attempt) {
  const input = { command: script.join("; "), ...(waits === "background" && { run_in_background: true }) };
  const call = newCall({ id: `${stepNumber}${attempt}`, session: sessions[name], tool: "bash", input });
  const killsHook = call.session.reportsEnds && killAfterMs % 2 === 0;
  call.input = await call.session.before(call, killsHook ? killAfterMs : undefined);
  if (call.input === null) return false;
  if (whileAsked) {
    // The host waits for approval between its hook and the shell, and the user goes on working.
    await Bun.sleep(APPROVAL_MS);
    STEPS.user({ command: whileAsked });
    for (const key of now().keys()) call.answerable.add(key);
  }
  const { argv, cwd, env } = call.session.launch(call);
  // With no adapter, the folder above a deleted workspace would be the call's own workdir. That is the home folder, which
  // undo does not cover.
  if (!call.session.reportsEnds && existing(cwd) !== cwd) return true;
  if (waits) Bun.spawnSync(["mkfifo", gateOf(number)]);
  await observe(call, async () => {
    const output = fs.openSync(`/run/output-${call.id}`, "a");
    const options = { cwd: existing(cwd), env: { ...process.env, ...env }, detached: true };
    call.child = Bun.spawn(argv, { ...options, stdio: ["ignore", output, output] });
    fs.closeSync(output);
    if (killAfterMs !== undefined && !killsHook) {
      await Bun.sleep(killAfterMs);
      if (signal(-call.child.pid, "SIGKILL")) counts["calls killed"]++;
    }
    if (waits === "job") await call.child.exited;
    await until(() => {
      if (waits) call.gate = openGate(gateOf(number));
      return call.gate || !isGroupAlive(call.child.pid);
    });
    if (!call.gate) await call.child.exited;
  });
  log.push(`${stepNumber}: the command -> ${call.child.exitCode ?? "no exit"} ${outputOf(call).trim().slice(0, 600)}`);
  if (outputOf(call).includes("$bunfs")) fault(`cdsh crashed: ${outputOf(call)}`);
  if (!call.gate || waits !== "foreground") await reportEnd(call, outputOf(call));
  if (call.gate) waiting.set(number, call);
  return call.child.exitCode !== REFUSED;
}

async function finish(number, end, isReported = true) {
  const call = waiting.get(number);
  if (!call) return;
  waiting.delete(number);
  await observe(call, async () => {
    end?.(call);
    fs.closeSync(call.gate);
    await until(() => !isGroupAlive(call.child.pid));
  });
  if (isReported) await reportEnd(call, outputOf(call));
}

/** A call that is stopped is sent once more, as models do. */
async function twiceIfStopped(attempt) {
  counts.calls++;
  if (waiting.size > 0) counts.overlapping++;
  if (await attempt("a")) return;
  counts.stopped++;
  await attempt("b");
}

async function writeFile({ session: name, path, text }, attempt) {
  const session = sessions[name];
  if (!session.reportsEnds) return startCommand({ session: name, script: [`echo ${text} > ${path}`] }, attempt);
  const input = { file_path: `${session.workspace}/${path}`, content: text };
  const call = newCall({ id: `${stepNumber}${attempt}`, session, tool: "write", input });
  call.input = await session.before(call);
  if (call.input === null) return false;
  const write = ["sh", "-c", 'mkdir -p "${0%/*}"; echo "$1" > "$0"', call.input.file_path, text];
  await observe(call, () => Bun.spawnSync(write, { stderr: "ignore" }));
  await reportEnd(call, "");
  return true;
}

function asUser(act) {
  act();
  reading = null;
}

const STEPS = {
  user: ({ command }) =>
    asUser(() => Bun.spawnSync(["bash", "-c", command], { cwd: existing(PROJECT), stderr: "ignore" })),
  "commit-many": ({ count }) => asUser(() => commitManyFiles(PROJECT, count)),
  call: (step) => twiceIfStopped((attempt) => startCommand(step, attempt)),
  write: (step) => twiceIfStopped((attempt) => writeFile(step, attempt)),
  resume: ({ call }) => finish(call),
  kill: ({ call, isReported }) =>
    finish(call, ({ child }) => signal(-child.pid, "SIGKILL") && counts["calls killed"]++, isReported),
  turn: ({ session, edge }) => {
    // A host has given up on a call that outlasts its turn, and reports no end for it.
    for (const call of waiting.values()) if (call.session === sessions[session]) call.isReported = true;
    return sessions[session].turn(edge);
  },
  "signal-background": (step) => {
    for (const pid of backgroundProcesses()) if (signal(pid, step.signal)) counts["background signals"]++;
  },
  // What cdsh's own commands replace must come back too.
  cdsh: ({ args }) => observe(newCall(), () => cdsh(args, { cwd: PROJECT })),
};

fs.mkdirSync("/run/bin");
for (const [name, text] of Object.entries(PROGRAMS)) fs.writeFileSync(`/run/bin/${name}`, text, { mode: 0o755 });
fs.mkdirSync(LINKS, { recursive: true, mode: 0o700 });
for (const name of ["bash", "zsh", "cdsh"]) fs.symlinkSync("/opt/bin/cdsh", `${LINKS}/${name}`);

for (const step of scenario.steps) {
  stepNumber++;
  await STEPS[step.do](step);
}
stepNumber++;
for (const number of waiting.keys()) await finish(number);
for (const pid of backgroundProcesses()) signal(pid, "SIGCONT");
const lost = await restoreAll({
  oracle,
  fault,
  restoresBy: scenario.restoresBy,
  cdsh: (args, options) => {
    if (args[0] === "undo") counts.undos++;
    return cdsh(args, options);
  },
});
for (const { kind } of oracle.destroyed.values())
  counts[`${kind}s destroyed`] = (counts[`${kind}s destroyed`] ?? 0) + 1;
await Bun.write(Bun.stdout, JSON.stringify({ lost, faults, counts, log }));
process.exit(0);
