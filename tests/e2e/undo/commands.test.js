import { beforeEach, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { VirtualTerminal } from "../../../scripts/support/virtual-terminal.ts";
import { CDSH, expectRefusal, onCleanUp, until } from "../../support/scratch.js";
import { SECOND, Unsaved, USER } from "../../support/undo.js";

let box;
let store;
beforeEach(() => {
  box = new Unsaved().configure();
  store = `${box.state}/undo/v1`;
});

function onTerminal(script) {
  const terminal = new VirtualTerminal(["/bin/sh", "-c", `${script}; echo over; read -r _`, CDSH], {
    cwd: box.ws,
    env: box.environment(USER.env),
  });
  onCleanUp(() => terminal.close());
  return terminal;
}

test("a change lists its files and shows its diff, and a look is none", () => {
  box.ok("-c", "rm a; echo new >> b; chmod +x sub/c; printf '\\0' > added");
  box.ok("-c", "ls; git status; sed -n 1p b");
  const [change, ...more] = box.changes();
  expect(more).toEqual([]);
  expect(change.files.map(({ change, path }) => `${change} ${path.slice(box.ws.length)}`)).toEqual([
    "deleted /a",
    "added /added",
    "changed /b",
    "changed /sub/c",
  ]);
  const diff = box.ok("changes", String(change.id));
  for (const line of ["-unsaved", "+new", "# binary", "now a file of mode 755"]) expect(diff).toContain(line);
});

test("on a terminal the diff is coloured, harmless and paged, and undo asks and shows progress", async () => {
  box.user("printf '\\033]0;title\\a' > a; cd notes; seq 150 | xargs touch");
  box.ok("-c", "rm -r a notes");
  const terminal = onTerminal(`PAGER='sed s/^/paged:/ | head' "$0" changes 1; "$0" undo`);
  await terminal.see("Go ahead?");
  expect(terminal.written).toContain("paged:\x1b[31m-\\x1b]0;title");
  terminal.type("y\r");
  await terminal.see("put back 153 files");
  expect(terminal.written).toContain("restoring 50%");
});

test("--since, --path and --force, and each undo can be undone", () => {
  box.ok("-c", "echo 1 | tee a > b");
  box.ok("-c", "echo theirs > sub/c", SECOND);
  box.ok("-c", "echo 2 > a");
  expectRefusal(box.cdsh("undo", "1", "--yes"), 1, "a, by session one in change 3");
  box.ok("undo", "1", "--path", "b", "--yes");
  expect([box.text("a"), box.text("b")]).toEqual(["2\n", "old\n"]);
  box.ok("undo", "1", "--since", "--yes");
  expect([box.text("a"), box.text("sub/c")]).toEqual(["unsaved\n", "theirs\n"]);
  expectRefusal(box.cdsh("undo", "3", "--yes"), 1);
  box.user("echo mine > sub/c");
  expectRefusal(box.cdsh("undo", "2", "--yes"), 1, "sub/c, by the user");
  box.ok("undo", "2", "--force", "--yes");
  box.ok("undo", String(box.changes()[0].id), "--yes");
  expect(box.text("sub/c")).toBe("mine\n");
});

test("undo writes nothing through a link that has taken a folder's place, and keeps a folder that is in use", () => {
  box.ok("-c", "rm notes/draft; mkdir made; touch made/file");
  box.changes();
  box.user("rm -r notes; ln -s ../other notes; touch made/users");
  expect(box.ok("undo", "--yes", "--force")).toContain("taken its folder's place");
  expect([readdirSync(box.other), readdirSync(`${box.ws}/made`)]).toEqual([[], ["users"]]);
});

test("sessions that work side by side each get their own change", async () => {
  const names = ["p", "q", "r", "s"];
  const calls = names.map((name) =>
    box.start("-c", `echo ${name} > ${name}; read -r _`, { env: { CDSH_SESSION: name } }),
  );
  const slow = box.start("-c", box.program("rm b; read -r _"));
  await until(() => names.every((name) => existsSync(`${box.ws}/${name}`)) && !existsSync(`${box.ws}/b`), "all began");
  for (const call of [slow, ...calls]) call.stdin.end();
  await Promise.all([slow, ...calls].map(({ exited }) => exited));
  const files = box.changes("--all").map(({ session, files }) => `${session} ${files.map(({ path }) => path.at(-1))}`);
  expect(files.sort()).toEqual(["one b", "p p", "q q", "r r", "s s"]);
});

test("what the user writes long after a call whose end nobody reported is not undone with it", () => {
  box.ok("-c", box.program("rm a"));
  const [name] = readdirSync(`${store}/open`).filter((each) => !each.includes("."));
  const call = JSON.parse(readFileSync(`${store}/open/${name}`, "utf8"));
  writeFileSync(`${store}/open/${name}`, JSON.stringify({ ...call, at: call.at - 3_600_000 }));
  box.user("echo mine > b");
  box.ok("undo", "--yes", USER);
  expect([box.text("a"), box.text("b")]).toEqual(["unsaved\n", "mine\n"]);
});

test("the next call says how to bring back the user's work, but not the session's own scratch files", () => {
  for (const command of ["echo x > scratch", "rm scratch b"]) box.ok("-c", command);
  expect(box.sh("git checkout -q -- a").stderr).toBe("");
  expect(box.sh("ls").stderr).toMatch(
    /^cdsh: the previous call removed uncommitted work \(a\);.*`cdsh undo 3 --yes`.*\n$/,
  );
});

test("what is not kept is named, and the rest still comes back", () => {
  box.user("mkdir data; head -c 2M /dev/zero > data/set.bin");
  box.ok("-c", box.program("true", "idle"));
  expect(box.cdsh("changes").stderr).toContain("data/set.bin (ignored by git, and large)");
  box.ok("-c", box.program("rm a data/set.bin"));
  expect(box.changes()[0].files[1]).toMatchObject({ path: `${box.ws}/data/set.bin`, notKept: "ignored" });
  expect(box.ok("undo", "--yes")).toContain("leave    data/set.bin");
  expect(box.text("a")).toBe("unsaved\n");
});

test("a damaged copy or snapshot is never trusted", () => {
  box.ok("-c", box.program("echo x > a"));
  box.changes();
  const hash = Bun.SHA256.hash("unsaved\n", "hex");
  writeFileSync(`${store}/contents/${hash.slice(0, 2)}/${hash.slice(2)}`, "damaged\n");
  expectRefusal(box.cdsh("undo", "--yes"), 1, "damaged");
  expect(box.text("a")).toBe("x\n");
  box.user(`for file in ${store}/snapshots/*; do printf junk | dd of=$file bs=1 seek=400 conv=notrunc; done`);
  box.expectUndone(box.program("rm -r notes"));
});

test("the scratch home, all that it holds, and the workspace's .git are refused every time, even with undo off", () => {
  box.configure("undo = false");
  for (const name of ["x", "y", "z"]) box.write(`home/${name}`, "");
  box.user("ln -s ../home link");
  for (const command of [
    "rm -rf ~",
    "rm -rf link/",
    'cd && rm -rf "$PWD"/*',
    "cd sub && rm -rf ../.git",
    "rm -rf ../ws",
  ])
    for (const _ of [1, 2]) expectRefusal(box.sh(command), 125, "ask the user");
  box.ok("-c", "rm link ~/x a");
  expect(existsSync(store)).toBe(false);
});

test("more than can be kept is stopped once, also when git would discard it", () => {
  box.configure('undoLimit = "1 MB"');
  for (const command of ["rm big", "git clean -fq big", ": > big"]) {
    box.user("head -c 3M /dev/urandom > big");
    expectRefusal(box.sh(command), 125, `${box.ws}/big`, "3 MB", "same call again");
    box.ok("-c", command);
  }
});

test("the store is private, holds a content once, and drops the oldest by size and by age", async () => {
  box.configure('undoLimit = "2 MB"');
  const kilobytes = () => Number(box.user(`du -sk ${store}/contents | cut -f1`));
  box.ok("-c", "head -c 500K /dev/urandom | tee c d > e");
  box.ok("-c", "rm c d e");
  expect(kilobytes()).toBeLessThan(600);
  for (let round = 0; round < 6; round++) box.ok("-c", "head -c 500K /dev/urandom > big");
  expect(box.changes().at(-1).id).toBeGreaterThan(2);
  expect(kilobytes()).toBeLessThan(2048);
  expect(statSync(`${box.state}/undo`).mode & 0o77).toBe(0);
  expect(box.cdsh("doctor").stdout).toMatch(/undo +[\d.]+ [KM]B of 2 MB/);

  const longAgo = new Date(Date.now() - 15 * 24 * 3_600_000);
  for (const name of ["pruned", ...readdirSync(`${store}/changes`).map((id) => `changes/${id}`)])
    utimesSync(`${store}/${name}`, longAgo, longAgo);
  box.ok("-c", "touch new");
  await until(() => readdirSync(`${store}/changes`).length <= 1 && kilobytes() < 100, "pruning in the background");
});

test("bad input gets a plain error", () => {
  expectRefusal(box.cdsh("undo", "--yes"), 1, "no changes");
  expectRefusal(box.cdsh("changes", "7"), 1, "no change 7");
  expectRefusal(box.cdsh("undo", "../x"), 2, "number");
  box.configure("undoLimit = 5");
  expectRefusal(box.cdsh("changes"), 1, "undoLimit", '"2 GB"');
});

test("a guarded agent undoes within its guard, and neither writes nor reads beyond it", () => {
  box.ok("-c", "echo theirs > a", SECOND);
  box.changes(SECOND);
  box.ok("guard", "set", "--write", "sub");
  box.ok("-c", "rm sub/c");
  expectRefusal(box.sh("cdsh undo 1 --yes --force --session second"), 1, "guard");
  box.ok("-c", "cdsh undo --yes");
  expect([box.text("a"), box.text("sub/c")]).toEqual(["theirs\n", "old\n"]);
  expect(box.changes()[0].undoes).toEqual([2]);
  box.ok("guard", "set", "--write", "sub", "--read", "sub");
  expect(box.sh(`cdsh changes 1; cat ${store}/contents/*/*`).stdout).not.toContain("unsaved");
});
