// Takes the checkpoint before a command, or undoes a change, and goes wrong at the Nth write. Prints "done" if that was not reached.
// Usage: bun faults.js kill|full N start COMMAND | undo ID

const fs = process.getBuiltinModule("node:fs");
const [fault, at, task, argument] = process.argv.slice(2);
const NEEDS_SPACE = ["mkdirSync", "writeFileSync", "appendFileSync", "linkSync", "symlinkSync"];
const OTHERS = ["renameSync", "unlinkSync", "rmdirSync", "chmodSync", "fchmodSync"];

let step = 0;
for (const name of fault === "kill" ? [...NEEDS_SPACE, ...OTHERS] : NEEDS_SPACE) {
  const original = fs[name];
  fs[name] = (...args) => {
    // An empty file takes no block.
    if (args[1] === "" || ++step < Number(at)) return original(...args);
    if (name === "writeFileSync") original(args[0], args[1].slice(0, args[1].length >> 1));
    if (fault === "kill") process.kill(process.pid, "SIGKILL");
    throw Object.assign(new Error("ENOSPC: no space left on device, write"), { code: "ENOSPC" });
  };
}

// A module binds the functions of node:fs as it loads, so cdsh is loaded only now.
const { startCall } = await import("../../src/call/start.ts");
const { loadConfig } = await import("../../src/session/config.ts");
const { bringUpToDate, changeNumbered } = await import("../../src/undo/history.ts");
const { planUndo } = await import("../../src/undo/restore/plan.ts");
const { performUndo } = await import("../../src/undo/restore/undo.ts");

const config = loadConfig();
if (task === "start") await startCall({ opening: { id: "one", host: null }, config, text: argument });
else {
  await bringUpToDate({ session: "one" }, [], config.undoLimit);
  const plan = planUndo([changeNumbered(Number(argument))], { only: null, force: false });
  await performUndo(plan, { session: "one", limit: config.undoLimit, force: false });
}
if (step < Number(at)) console.log("done");
