// Makes the Nth write to the file system go wrong. Run as a program, it moves a session and is killed there.
// Usage: bun faults.js ID TARGET KILL_AT [FAIL_AT [HOST]]
import "../../src/hosts/index.ts";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { planRelocation, relocateNow } from "../../src/relocate/relocation.ts";

const NEEDS_SPACE = ["mkdirSync", "writeFileSync", "appendFileSync", "linkSync", "symlinkSync"];
const WRITES = [
  ...NEEDS_SPACE,
  "renameSync",
  "rmSync",
  "unlinkSync",
  "rmdirSync",
  "fsyncSync",
  "chmodSync",
  "utimesSync",
];

/** Calls `before({ step, needsSpace, name, args })` ahead of each write that `work` makes. Returns their number. */
export async function watchingWrites(before, work) {
  const originals = Object.fromEntries(WRITES.map((name) => [name, fs[name]]));
  let step = 0;
  for (const name of WRITES) {
    fs[name] = (...args) => {
      const isNoOp = name === "mkdirSync" && fs.existsSync(args[0]);
      if (!isNoOp) before({ step: ++step, needsSpace: NEEDS_SPACE.includes(name), name, args });
      return originals[name](...args);
    };
  }
  // A named import, such as the atomic writer's, sees the replacements only after this.
  syncBuiltinESMExports();
  await work().finally(() => {
    Object.assign(fs, originals);
    syncBuiltinESMExports();
  });
  return step;
}

export function systemFault(code) {
  return Object.assign(new Error(`${code}: injected`), { code });
}

if (import.meta.main) {
  const [id, target, killAt, failAt, host = "dsh"] = process.argv.slice(2);
  const plan = await planRelocation({ id, target, host });
  const strike = ({ step }) => {
    if (step === Number(killAt)) process.kill(process.pid, "SIGKILL");
    if (step === Number(failAt)) throw systemFault("EIO");
  };
  await watchingWrites(strike, () => relocateNow(plan).catch(() => {}));
}
