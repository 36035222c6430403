import { beforeEach, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { processStart } from "../../../src/system/processes.ts";
import { Scratch, until } from "../../support/scratch.js";

const isLinux = process.platform === "linux";
const WAIT = ": > ready; until [ -e stop ]; do sleep 0.02; done";

let box;
beforeEach(() => {
  box = new Scratch();
});

const run = (script) => JSON.parse(box.cdsh("exec", "--json", "--shell", "--", script).stdout);
const read = (name) => (existsSync(`${box.ws}/${name}`) ? readFileSync(`${box.ws}/${name}`, "utf8") : "");

async function started(...words) {
  const call = box.start("exec", "--timeout", "50", "--", ...words);
  await until(() => existsSync(`${box.ws}/ready`), "the command's start");
  return call;
}

test("captured streams can be opened by name, and are blocking pipes", () => {
  expect(run("echo a > /dev/stdout; echo b > /dev/stderr; echo c | tee /dev/fd/2; [ -p /dev/stdout ]")).toMatchObject({
    stdout: "a\nc\n",
    stderr: "b\nc\n",
    exitCode: 0,
  });
  expect(run("head -c 900000 /dev/zero | tr '\\0' x").stdout).toBe("x".repeat(900_000));
});

test("a cut leaves whole characters, and a note with the real size", () => {
  const { note, stdout, truncated } = run("yes € | tr -d '\\n' | head -c 3000000");
  expect([stdout, truncated]).toEqual(["€".repeat(349_525), true]);
  expect(note).toStartWith("stdout was cut: this is the start of 3000000 bytes.");
});

test("a background job that keeps the streams open does not hold up the result", () => {
  const { stdout } = run("sleep 60 & echo $!");
  const job = Number(stdout);
  expect(processStart(job), "the job still runs").not.toBeNull();
  process.kill(job);
});

test.if(isLinux)("the command gets no descriptor of the supervisor's", () => {
  expect(run("ls /proc/self/fd").stdout).toBe(box.sh("ls /proc/self/fd").stdout);
});

test.if(isLinux)("orphans are reaped while the command runs", () => {
  const script = `for i in $(seq 20); do (sleep 60 >/dev/null 2>&1 & echo $! >> pids); done; kill $(cat pids)
    for pid in $(cat pids); do while kill -0 $pid 2>/dev/null; do sleep 0.02; done; done; exit 7`;
  expect(box.cdsh("exec", "--timeout", "20", "--shell", "--", script).code).toBe(7);
});

test.each([
  ["INT", "the call"],
  ["INT", "its group"],
  ["TERM", "its group"],
  ["HUP", "its group"],
])("%s to %s arrives once each time, and the command may carry on", async (name, target) => {
  const counter = `process.on("SIG${name}", () => require("fs").appendFileSync("got", "x"));
    require("fs").writeFileSync("ready", ""); process.stdin.on("end", () => process.exit(3)).resume()`;
  const call = await started(process.execPath, "-e", counter);
  for (const expected of ["x", "xx"]) {
    process.kill(target === "the call" ? call.pid : -call.pid, `SIG${name}`);
    await until(() => read("got").length >= expected.length, "the signal");
    // A signal that is passed on comes later than the group's own, and only time can show that none does.
    await Bun.sleep(300);
  }
  call.stdin.end();
  expect([await call.exited, read("got")]).toEqual([3, "xx"]);
});

test.each([
  ["TERM", 143],
  ["HUP", 129],
])("%s to the call arrives as itself, and ends even a command that takes it", async (name, status) => {
  const call = await started("sh", "-c", `trap 'echo ${name} > got' ${name}; ${WAIT}`);
  call.kill(`SIG${name}`);
  expect([await call.exited, read("got")]).toEqual([status, `${name}\n`]);
});

test.if(isLinux)("a command that dies of an interrupt takes the call and its daemons with it", async () => {
  const call = await started("bash", "-c", "(setsid sleep 60 & echo $! > daemon); : > ready; exec sleep 60");
  call.kill("SIGINT");
  await call.exited;
  expect([call.signalCode, processStart(Number(read("daemon")))]).toEqual(["SIGINT", null]);
});

test("`kill 0` does to the command what it does in a shell, and the result is still printed", () => {
  expect(run("trap '' TERM; kill 0; sleep 0.2; echo after")).toMatchObject({ stdout: "after\n", exitCode: 0 });
  expect(run("echo before; kill 0; echo after")).toMatchObject({ stdout: "before\n", exitCode: 143 });
});
