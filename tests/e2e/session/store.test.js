import { beforeEach, expect, test } from "bun:test";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, utimesSync } from "node:fs";
import { takeLock } from "../../../src/system/lock.ts";
import { expectRefusal, onCleanUp, Scratch } from "../../support/scratch.js";

let box;
beforeEach(() => {
  box = new Scratch();
});

const fileOf = (id, name) => `${box.state}/sessions/${Bun.SHA256.hash(id, "hex").slice(0, 32)}/${name}`;
const as = (id) => ({ env: { CDSH_SESSION: id } });
const history = () => JSON.parse(box.ok("history", "--json")).map(({ directory }) => directory);
const listed = () =>
  JSON.parse(box.ok("session", "list", "--json"))
    .map(({ session }) => session)
    .sort();

function age(path, days) {
  const then = new Date(Date.now() - days * 86_400_000);
  utimesSync(path, then, then);
}

test("state is private, and ids never become paths", () => {
  const ids = ["a/b", "a-b", "../../up", "東京", "x".repeat(400), "-n"];
  for (const [index, id] of ids.entries()) box.ok("cd", box.mkdir(`ws/${index}`), as(id));
  for (const [index, id] of ids.entries()) expect(box.where(as(id))).toBe(`${box.ws}/${index}`);
  expect(listed()).toEqual(ids.toSorted());
  for (const path of ["", ...readdirSync(box.state, { recursive: true })])
    expect(statSync(`${box.state}/${path}`).mode & 0o077).toBe(0);
});

test("many writers, some of them killed, lose no finished move and damage nothing", async () => {
  box.ok("session", "open");
  const targets = Array.from({ length: 30 }, (_, index) => box.mkdir(`ws/${index}`));
  const writers = targets.map((target) => box.start("cd", target));
  for (const victim of writers.slice(10)) {
    await Bun.sleep(15);
    victim.kill("SIGKILL");
  }
  const codes = await Promise.all(writers.map(({ exited }) => exited));
  expect(codes.slice(0, 10)).toEqual(Array(10).fill(0));
  expect(history()).toEqual(expect.arrayContaining(targets.filter((_, index) => codes[index] === 0)));
  expect(targets).toContain(box.where());
});

test("what a killed writer left is removed by a later move", () => {
  box.ok("cd", "sub");
  const [old, inProgress] = ["a", "b"].map((name) => box.write(fileOf("one", `.session.json.${name}.tmp`), "{"));
  age(old, 1);
  box.ok("cd", "deep");
  expect([existsSync(old), existsSync(inProgress)]).toEqual([false, true]);
});

test("a stuck lock stalls no command, and a cd says that it was not saved", () => {
  box.ok("cd", "sub");
  onCleanUp(takeLock(fileOf("one", "lock"), 0).release);
  expect(box.where()).toBe(box.sub);
  expectRefusal(box.sh("cd deep"), 1, "not saved", "lock");
});

test("with unwritable state, commands run and a cd fails", () => {
  const env = { CDSH_HOME: `${box.write("file", "")}/state` };
  expect(box.sh("exit 42", { env })).toEqual({ code: 42, stdout: "", stderr: "" });
  expectRefusal(box.sh("cd sub", { env }), 1, "not saved");
  expectRefusal(box.sh("cd sub; true", { env: { ...env, CDSH_FOLLOW: "always" } }), 1, "not saved");
  expectRefusal(box.cdsh("cd", "sub", { env }), 1, "not saved");
});

test("a relative CDSH_HOME is refused", () => {
  expectRefusal(box.sh("true", { env: { CDSH_HOME: "state" } }), 125, "CDSH_HOME", "absolute");
});

test("history is bounded, and a torn line costs only itself", () => {
  box.ok("cd", "sub");
  const lines = Array.from({ length: 1000 }, (_, index) =>
    JSON.stringify({ directory: `/${index}`, at: "2026-01-01T00:00:00.000Z" }),
  );
  box.write(fileOf("one", "history.jsonl"), `${lines.join("\n")}\n{"direc`);
  box.ok("cd", "deep");
  expect(history()).toHaveLength(500);
  expect(history().slice(0, 2)).toEqual([box.deep, "/999"]);
});

test.each(["\0{broken", "", '{"version":1}'])(
  "the damaged record %j refuses commands, and is kept aside",
  (content) => {
    box.ok("cd", "sub");
    box.write(fileOf("one", "session.json"), content);
    for (const command of ["touch made", "cd deep"])
      expectRefusal(box.sh(command), 125, "session.json", "absolute path");
    box.ok("-c", `cd ${box.other}`);
    expect(box.where()).toBe(box.other);
    expect(
      readdirSync(`${box.state}/damaged`).map((name) => readFileSync(`${box.state}/damaged/${name}`, "utf8")),
    ).toEqual([content]);
  },
);

test("a record from a newer cdsh is refused by name, and left alone", () => {
  const path = box.write(fileOf("one", "session.json"), '{"version":99}');
  age(path, 40);
  expectRefusal(box.sh(`cd ${box.other}`), 125, path, "newer cdsh");
  expectRefusal(box.cdsh("cd", box.other), 1, "newer cdsh");
  listed();
  expect(readFileSync(path, "utf8")).toBe('{"version":99}');
});

test("state in format 1 opens whole", () => {
  cpSync(`${import.meta.dir}/format-1`, fileOf("one", ""), { recursive: true });
  expect(box.status()).toMatchObject({
    host: "pi",
    workspace: "/srv/shop",
    override: "/srv/shop-fix/api",
    previous: "/srv/shop",
    relocation: { target: "/srv/shop-fix", state: "awaiting-user", error: null },
    guard: { write: ["/srv/shop-fix"], read: null, worktree: "/srv/shop-fix", error: null },
  });
  expect(history()).toEqual(["/srv/shop-fix/api"]);
});

test("sessions unused for 30 days are pruned; a command counts as use, and a guard stays", () => {
  for (const [id, days] of [
    ["old", 31],
    ["recent", 29],
    ["used", 31],
    ["guarded", 31],
  ]) {
    box.ok("cd", "sub", as(id));
    if (id === "guarded") box.ok("guard", "set", "--write", "deep", as(id));
    age(fileOf(id, "session.json"), days);
  }
  box.ok("-c", "true", as("used"));
  rmSync(`${box.state}/pruned`);
  box.ok("-c", "true", as("new"));
  expect(existsSync(fileOf("old", ""))).toBe(false);
  expect(listed()).toEqual(["new", "recent", "used"]);
  expect(box.status(as("guarded")).guard.write).toEqual([box.deep]);
});

test.each([
  ['follow = "sometimes"', "`follow`"],
  ['defaultdir = "x"', "`defaultdir`"],
  ["defaultDir = 3", "`defaultDir`"],
  ["follow = ", "not valid TOML"],
])("the configuration %j is refused, with the file and the key", (content, cause) => {
  const path = box.write("home/.config/cdsh/config.toml", content);
  expectRefusal(box.sh("true"), 125, path, cause);
  expectRefusal(box.cdsh("status"), 1, path, cause);
});

test("a configuration that cannot be read is refused, with the file and the way out", () => {
  const path = box.mkdir("home/.config/cdsh/config.toml");
  expectRefusal(box.sh("true"), 125, path, "readable file");
});

test("a configuration with a BOM, CRLF and comments reads like a clean one", () => {
  box.write("home/.config/cdsh/config.toml", '\ufeff# mine\r\ndefaultDir = "sub" # here\r\n');
  expect(box.where()).toBe(box.sub);
});
