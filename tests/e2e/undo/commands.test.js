import { beforeEach, expect, test } from "bun:test";
import { existsSync, readdirSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { VirtualTerminal } from "../../../scripts/support/virtual-terminal.ts";
import { CDSH, expectRefusal, onCleanUp, until } from "../../support/scratch.js";
import { SECOND, Unsaved, USER } from "../../support/undo.js";

let box;
let store;
beforeEach(() => {
  box = new Unsaved().configure();
  store = `${box.state}/undo/v2`;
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
  for (const line of ["-unsaved", "+new", "GIT binary patch", "new mode 100755"]) expect(diff).toContain(line);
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

test("a file that changed long after a call was last seen running is left, with the command that takes it too", async () => {
  const call = box.start("-c", box.program("rm a; read -r _"));
  await until(() => !existsSync(`${box.ws}/a`) && box.recorders().length > 0, "it began");
  box.killRecorders();
  call.stdin.end();
  await call.exited;
  for (const name of readdirSync(`${store}/open`)) utimesSync(`${store}/open/${name}`, new Date(0), new Date(0));
  box.user("echo mine > b");
  expect(box.ok("undo", "--yes", USER)).toMatch(/cdsh undo \d --path b$/m);
  expect([box.text("a"), box.text("b")]).toEqual(["unsaved\n", "mine\n"]);
});

test("a file that a call only appends to is not reported as removed", () => {
  box.ok("-c", "echo NEW=1 >> .env; echo x > scratch");
  box.changes();
  expect(box.sh("ls").stderr).toBe("");
});

test("the next call says how to bring back the user's work, but not the session's own scratch files", () => {
  for (const command of ["echo x > scratch", "rm scratch b"]) box.ok("-c", command);
  expect(box.sh("git checkout -q -- a").stderr).toBe("");
  expect(box.sh("ls").stderr).toMatch(
    /^cdsh: the previous call removed uncommitted work \(a\);.*`cdsh undo 3 --yes`.*\n$/,
  );
});

test("what is too large is named beforehand and told afterwards, and the rest still comes back", () => {
  box.configure('undoLimit = "4 MB"');
  box.user("mkdir -p data/raw; head -c 2M /dev/zero > data/raw/set.bin; echo small > data/app.db");
  box.ok("-c", box.program("true", "idle"));
  expect(box.cdsh("changes").stderr).toContain("data/raw/set.bin (ignored by git, and large)");
  box.ok("-c", box.program("rm -r a data"));
  expect(box.sh("ls").stderr).toContain("destroyed data/raw/set.bin, of which undo has no copy");
  expect(box.changes()[0].files.at(-1)).toMatchObject({ path: `${box.ws}/data/raw/set.bin`, notKept: "ignored" });
  expect(box.ok("undo", "--yes")).toContain("leave    data/raw/set.bin");
  expect([box.text("a"), box.text("data/app.db")]).toEqual(["unsaved\n", "small\n"]);
});

test("a damaged copy or snapshot is never trusted", () => {
  box.ok("-c", box.program("echo x > a"));
  box.changes();
  const id = box.user("echo unsaved | git hash-object --stdin");
  writeFileSync(`${store}/contents/${id.slice(0, 2)}/${id.slice(2)}`, "damaged\n");
  expectRefusal(box.cdsh("undo", "--yes"), 1, "damaged", "cannot be restored");
  expect(box.text("a")).toBe("x\n");
  expect(box.cdsh("doctor").stdout).toContain("removed 1 damaged file");
  box.killRecorders();
  box.user(`for file in ${store}/timelines/*/snapshot; do printf junk | dd of=$file bs=1 seek=400 conv=notrunc; done`);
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

test("the store is private, holds a content once, and stays within its limit and its 14 days", () => {
  box.configure('undoLimit = "4 MB"');
  const kilobytes = () =>
    Number(box.user(`find ${store}/contents -type f -printf '%k\\n' | awk '{ n += $1 } END { print n + 0 }'`));
  box.ok("-c", "head -c 500K /dev/urandom | tee c d > e");
  box.ok("-c", "rm c d e");
  expect(kilobytes()).toBeLessThan(700);
  for (let round = 0; round < 10; round++) box.ok("-c", "head -c 500K /dev/urandom > big");
  box.changes();
  expect(kilobytes()).toBeLessThan(4096);
  box.ok("undo", "2", "--yes");
  expect(statSync(`${box.ws}/e`).size).toBe(500 << 10);
  expect(statSync(`${box.state}/undo`).mode & 0o77).toBe(0);
  expect(box.cdsh("doctor").stdout).toMatch(/undo +[\d.]+ [KM]B of 4 MB/);

  box.ok("-c", "rm big c d e");
  box.changes();
  box.killRecorders();
  const longAgo = Date.now() - 15 * 24 * 3_600_000;
  box.user(
    `for log in ${store}/timelines/*/log; do sed 's/"at":[0-9]*/"at":${longAgo}/g' $log > ../aged; cat ../aged > $log; done
    find ${store}/pruned ${store}/contents -exec touch -d @${Math.floor(longAgo / 1000)} {} +`,
  );
  expect(box.changes()).toEqual([]);
  expect(kilobytes()).toBeLessThan(200);
  box.expectUndone("rm a");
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

test.each([
  ["where a file is to be moved back", "mv data/big data/moved", "echo mine > data/big", "data/big"],
  ["in a new folder that took a file's place", "echo 1 > new; mv new a", "rm a; mkdir a; echo mine > a/b", "a/b"],
])("what is saved while undo asks stays, %s", async (_, command, save, saved) => {
  box.user("mkdir data; truncate -s 200M data/big");
  box.ok("-c", box.program(command));
  const terminal = onTerminal('"$0" undo');
  await terminal.see("Go ahead?");
  box.user(save);
  terminal.type("y\r");
  await terminal.see("over");
  expect(terminal.written).toContain("it was saved while the undo ran");
  expect(box.text(saved)).toBe("mine\n");
});
