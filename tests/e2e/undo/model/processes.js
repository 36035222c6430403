// The sandbox has process ids of its own, so every process that is seen here belongs to the scenario.
import { constants, openSync, readdirSync, readlinkSync } from "node:fs";

/** Null where `act` fails with one of these codes. */
function unless(codes, act) {
  try {
    return act();
  } catch (error) {
    if (!codes.includes(error.code)) throw error;
    return null;
  }
}

/** Returns whether the process, or with a negative id the group, was there. */
export function signal(pid, name) {
  return unless(["ESRCH"], () => process.kill(pid, name)) !== null;
}

export function isGroupAlive(leader) {
  return signal(-leader, 0);
}

/** Between two steps, any cdsh that runs is one that cdsh has left in the background. */
export function backgroundProcesses() {
  const programOf = (pid) => unless(["ENOENT", "ESRCH", "EACCES"], () => readlinkSync(`/proc/${pid}/exe`));
  const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
  return pids.filter((pid) => programOf(pid) === "/opt/bin/cdsh");
}

/** Null until a command waits at the gate. Closing the descriptor lets that command go on. */
export function openGate(path) {
  return unless(["ENXIO"], () => openSync(path, constants.O_WRONLY | constants.O_NONBLOCK));
}

export async function until(holds) {
  for (const deadline = Date.now() + 60_000; !holds(); await Bun.sleep(2))
    if (Date.now() > deadline) throw new Error("a command neither ended nor reached its gate");
}
