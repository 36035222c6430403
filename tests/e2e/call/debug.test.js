import { beforeEach, expect, test } from "bun:test";
import { existsSync, readFileSync, statSync } from "node:fs";
import { Unsaved } from "../../support/undo.js";

let box;
let log;
beforeEach(() => {
  box = new Unsaved();
  log = `${box.home}/debug.log`;
});

const logged = (args, env = {}) => box.cdsh(...args, { env: { CDSH_DEBUG: log, ...env } });
const lines = (topic) =>
  readFileSync(log, "utf8")
    .split("\n")
    .filter((line) => line.includes(` ${topic}: `))
    .join("\n");

test("a stop is logged with its reason and the programs that found it, in a private file", () => {
  expect(logged(["-c", "git reset --hard"]).code).toBe(125);
  expect(lines("message")).toContain("a, by the user");
  expect(lines("spawn")).toContain("git");
  expect(logged(["-c", "git reset --hard"]).code).toBe(0);
  expect(lines("stop")).toContain("repeat");
  expect(statSync(log).mode & 0o777).toBe(0o600);
});

test("the shell, a move and an error that was passed over are logged", () => {
  logged(["-c", "cd notes"]);
  expect(lines("exec")).toContain("bash");
  expect(lines("move")).toContain(`${box.ws}/notes`);
  box.user(`mkdir -p ${box.state}/sessions/other; echo '{' > ${box.state}/sessions/other/session.json`);
  box.user(`rm ${box.state}/pruned`);
  logged(["--session", "two", "-c", "true"]);
  expect(lines("swallowed")).toContain("other/session.json is damaged");
});

test.each([
  [["-c", "TOKEN=dummy-4711 git -c http.extraHeader=dummy-4711 status; touch new"]],
  [["-c", 'echo "$SECRET" > new; cd notes']],
  [["-c", 'git push -f "file://u:$SECRET@/missing" main; git push -f "$SECRET" main; true']],
  [["-c", 'mkdir "$SECRET"; cd "$SECRET"']],
  [["exec", "--env", "TOKEN=dummy-4711", "--timeout", "9", "--", "echo", "dummy-4711"]],
])("no value of a variable and no text of a command is logged: %j", (args) => {
  expect(logged(args, { SECRET: "dummy-4711" }).code).toBe(0);
  expect(lines("exec")).not.toBe("");
  expect(readFileSync(log, "utf8")).not.toContain("dummy-4711");
});

test("a command that a message quotes is logged without its arguments", () => {
  box.ok("-c", "echo 1 > a");
  box.ok("-c", "echo `true` --token dummy-4711 > a");
  expect(logged(["undo", "1", "--yes"]).stderr).toContain("--token dummy-4711");
  expect(lines("message")).toContain("`echo …`");
  expect(readFileSync(log, "utf8")).not.toContain("dummy-4711");
});

test("set as a switch, the variable makes no file in the project, and a pipe blocks nothing", () => {
  box.user("mkfifo ../pipe");
  for (const CDSH_DEBUG of ["0", "1", "../pipe"]) box.ok("-c", "true", { env: { CDSH_DEBUG } });
  const made = [`${box.ws}/0`, `${box.ws}/1`, `${box.home}/cdsh-debug.log`].map(existsSync);
  expect(made).toEqual([false, false, true]);
});

test("a relative name means one file, although the command moves and calls cdsh again", () => {
  logged(["-c", "cd notes && cdsh pwd && cd ."], { CDSH_DEBUG: "relative.log" });
  expect([existsSync(`${box.ws}/relative.log`), existsSync(`${box.ws}/notes/relative.log`)]).toEqual([true, false]);
});

test("a log that cannot be written changes nothing", () => {
  const { code, stdout, stderr } = logged(["-c", "echo ran"], { CDSH_DEBUG: `${box.home}/missing/debug.log` });
  expect([code, stdout, stderr]).toEqual([0, "ran\n", ""]);
});
