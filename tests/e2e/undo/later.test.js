import { beforeEach, expect, test } from "bun:test";
import { closeSync, existsSync, openSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { VirtualTerminal } from "../../../scripts/support/virtual-terminal.ts";
import { CDSH, expectRefusal, onCleanUp } from "../../support/scratch.js";
import { SECOND, Unsaved, USER } from "../../support/undo.js";
import { Driver } from "../hosts/drivers.js";

// Undo when other work has come since, and who may read the store.

let box;
beforeEach(() => {
  box = new Unsaved().configure();
});

const kilobytes = () => Number(box.user(`du -sk ${box.state}/undo/v2/contents | cut -f1`));

test("a later edit elsewhere in a text stays, and one in the same place stops the undo", () => {
  box.user("seq 30 > text; cp text other");
  box.ok("-c", "sed -i 's/^2$/two/' text other");
  box.changes();
  box.user("sed -i 's/^25$/mine/' text; sed -i 's/^two$/zwei/' other");
  expectRefusal(box.cdsh("undo", "1", "--yes"), 1, "other, by the user");
  expect(box.ok("undo", "1", "--path", "text", "--yes")).toContain("merge    text");
  expect(box.text("text")).toBe(`${box.user("seq 30 | sed 's/^25$/mine/'")}\n`);
});

test("on another branch undo does nothing without --force", () => {
  box.ok("-c", "rm notes/draft");
  box.changes();
  box.user("git switch -qc other");
  expectRefusal(box.cdsh("undo", "--yes"), 1, "done on main", "now on other");
  box.ok("undo", "--yes", "--force");
  expect(box.text("notes/draft")).toBe("x\r\ny");
});

test("a database that is in use is left whole, and the command for it is given", () => {
  box.user("mkdir data; echo 1 | tee data/app.db > data/app.db-wal");
  box.ok("-c", box.program("rm a; echo 2 | tee data/app.db > data/app.db-wal"));
  box.changes();
  box.user("echo 3 > data/app.db-wal");
  const said = box.ok("undo", "--yes");
  expect(["a", "data/app.db", "data/app.db-wal"].map(box.text, box)).toEqual(["unsaved\n", "2\n", "3\n"]);
  box.user(said.match(/cdsh undo 1 .*--force/)[0].concat(" --yes"));
  expect(["data/app.db", "data/app.db-wal"].map(box.text, box)).toEqual(["1\n", "1\n"]);
});

test("a large file that changes in place costs only its changed blocks", () => {
  box.user("mkdir data; head -c 8M /dev/urandom > data/app.db");
  const edit = box.program('head -c 100 /dev/urandom | dd of=data/app.db bs=1 seek="$1" conv=notrunc status=none');
  box.expectUndone(`${edit} 0`);
  const first = kilobytes();
  for (const offset of [1e6, 3e6, 5e6]) box.ok("-c", `${edit} ${offset}`);
  box.changes();
  expect(kilobytes() - first).toBeLessThan(600);
});

test.each([
  ["empties", ": > a"],
  ["removes", "rm a"],
])("a save that first %s the file is one change, although a checkpoint fell within it", (_, firstStep) => {
  box.ok("-c", "echo 1 > a");
  // The call's end is recorded in the background, and a listing waits for that.
  box.changes();
  box.user(`${firstStep}; cdsh changes; echo mine > a`);
  box.ok("-c", "echo 2 > b");
  const changes = box.changes("--path", "a");
  expect(changes.map(({ session }) => session)).toEqual([null, "one"]);
  box.ok("undo", String(changes[0].id), "--yes", USER);
  expect(box.text("a")).toBe("1\n");
});

test("a file that a call emptied and the user then filled has a change of each", () => {
  box.ok("-c", ": > a");
  box.user("cdsh changes; echo mine > a");
  expect(box.changes("--path", "a").map(({ session }) => session)).toEqual([null, "one"]);
});

test("one path's changes are everybody's, and a change is a patch that git takes back", () => {
  box.ok(
    "-c",
    box.program("echo 1 > a; chmod +x b; rm notes/draft; ln -s a link; printf 'caf\\351' > $'t\\tb'; : > 's p'"),
  );
  box.changes();
  box.user(`cdsh changes 1 > ../patch; git apply -R ../patch; test ! -x b -a ! -e link -a ! -e 's p'`);
  expect([box.text("a"), box.text("notes/draft")]).toEqual(["unsaved\n", "x\r\ny"]);
  box.ok("-c", "echo 2 > a", SECOND);
  expect(box.changes("--path", "a").map(({ session, command }) => [session, command])).toEqual([
    ["second", "echo 2 > a"],
    [null, null],
    ["one", "tidy"],
  ]);
});

test("on a terminal, changes stand under their prompts", async () => {
  const host = new Driver("pi");
  for (const name of ["first", "second"]) {
    host.send({ kind: "turn-start", prompt: `Write the ${name} file` });
    host.shell(`echo 1 > ${name}`);
    host.send({ kind: "turn-end" });
  }
  const terminal = new VirtualTerminal(["/bin/sh", "-c", 'PAGER=cat "$0" changes; echo over; read -r _', CDSH], {
    cwd: host.box.ws,
    env: host.box.environment(USER.env),
  });
  onCleanUp(() => terminal.close());
  await terminal.see("over");
  expect(Bun.stripANSI(terminal.written)).toMatch(
    /> Write the second file\s+2 +echo 1 > second.*> Write the first file\s+1 /s,
  );
});

test("an agent is shown no ignored file's content, and nothing of another project", () => {
  box.ok("-c", "rm .env a");
  const shown = box.ok("-c", "cdsh changes 1");
  expect([shown.includes("dummy"), shown.includes("-unsaved"), box.ok("changes", "1", USER).includes("dummy")]).toEqual(
    [false, true, true],
  );
  for (const command of ["cdsh changes 1", "cdsh undo 1 --yes"])
    expectRefusal(box.sh(command, { ...SECOND, cwd: box.other }), 1, "another project");
  expect(box.ok("-c", `cd ${box.ws} && cdsh changes --all --json`, { ...SECOND, cwd: box.other })).toBe("[]");
});

test("only the user can erase a path's versions, which then are nowhere in the store", () => {
  box.ok("-c", "echo KEY=dummy-4711 > .env");
  box.ok("-c", "shred -u .env");
  expect(box.sh("ls").stderr).toContain("--forget");
  expectRefusal(box.sh("cdsh changes --forget .env --yes"), 1, "not the user's");
  expectRefusal(box.cdsh("changes", "--forget", ".env", USER), 1, "--yes");
  box.ok("changes", "--forget", ".env", "--yes", USER);
  expect(box.call(["grep", "-rl", "-D", "skip", "KEY=dummy", box.state]).stdout).toBe("");
  expectRefusal(box.cdsh("undo", "2", "--yes"), 1, "erased on request");
  box.expectUndone(box.program("rm -r a notes"));
});

test("what a background job deletes outside the checkout comes back", () => {
  box.write("home/far/note", "far\n");
  box.user("mkfifo ../go ../done");
  box.ok("-c", `(read -r _ < ${box.root}/go; rm ~/far/note; echo > ${box.root}/done) >/dev/null 2>&1 &`);
  box.ok("-c", "true");
  box.user("echo > ../go; read -r _ < ../done");
  box.ok("undo", "--yes");
  expect(existsSync(`${box.home}/far/note`)).toBe(true);
});

test("an unsettled deletion beside what has no copy is stopped once", () => {
  box.configure('undoLimit = "1 MB"');
  box.user("mkdir data; head -c 2M /dev/zero > data/set.bin");
  const command = 'rm -f "$(echo b)"';
  expectRefusal(box.sh(command), 125, "data/set.bin", "same call again");
  box.ok("-c", command);
  expect(readdirSync(box.ws)).not.toContain("b");
});

test("a database that is open keeps its journals, also when only those changed", () => {
  box.user("mkdir data; echo 1 | tee data/app.db data/app.db-shm > data/app.db-wal");
  box.ok("-c", box.program("echo 2 | tee data/app.db-shm > data/app.db-wal"));
  expectRefusal(box.cdsh("undo", "--yes"), 1, "its database is in use");
  expect(box.text("data/app.db-wal")).toBe("2\n");
});

test.if(process.platform === "linux")("undo passes over a server's log, to the last real change", () => {
  box.user("mkdir data; echo start > data/log");
  const log = openSync(`${box.ws}/data/log`, "a");
  box.ok("-c", "rm a");
  box.ok("-c", box.program("echo request >> data/log"));
  box.ok("-c", "echo request >> data/log; cdsh undo --yes");
  closeSync(log);
  expect(["a", "data/log"].map(box.text, box)).toEqual(["unsaved\n", "start\nrequest\nrequest\n"]);
});

test("the advice to undo a change is withdrawn once it is undone", () => {
  box.ok("-c", box.program("rm notes/draft"));
  box.ok("undo", "--yes", USER);
  expect(box.sh("true").stderr).toBe("");
});

test.each(["before", "after"])("changes follow a renamed project, with a checkpoint %s the rename", (when) => {
  const tree = box.ok("worktree", "fix", USER);
  box.ok("-c", "rm b", { cwd: tree, env: { CDSH_SESSION: "second" } });
  box.ok("-c", box.program("rm a sub/c"));
  box.changes();
  const cwd = `${box.root}/renamed`;
  renameSync(box.ws, cwd);
  if (when === "after") box.ok("changes", "--path", box.ws, { cwd, ...USER });
  box.ok("relink", box.ws, "--yes", { cwd, ...USER });
  const listed = JSON.parse(box.ok("changes", "--all", "--json", { cwd, ...USER })).filter(
    ({ files }) => files[0].path !== `${tree}/.git`,
  );
  expect(listed.map(({ files }) => files.map(({ path }) => path))).toEqual([
    [`${cwd}/a`, `${cwd}/sub/c`],
    [`${tree}/b`],
  ]);
  for (const { id } of listed) box.ok("undo", String(id), "--yes", { cwd, ...USER });
  expect([`${cwd}/a`, `${cwd}/sub/c`, `${tree}/b`].map((path) => readFileSync(path, "utf8"))).toEqual([
    "unsaved\n",
    "old\n",
    "old\n",
  ]);
  expect(existsSync(box.ws)).toBe(false);
});

test.each([
  ["../other-tree", 'for w in $(git worktree list | tail -n +2 | cut -d" " -f1); do git worktree remove -f $w; done'],
  ["../other-tree", 'git worktree list | tail -n +2 | cut -d" " -f1 | xargs -n1 git worktree remove --force'],
  ["data/tree", "git clean -ffdx"],
  ["data/tree", "for each in $(ls -d data/*); do rm -rf $each; done"],
])("the work in the worktree %s comes back after %s", (tree, command) => {
  box.user(`git worktree add -q ${tree}; echo wip > ${tree}/w`);
  box.ok("-c", command);
  expect(existsSync(`${box.ws}/${tree}`)).toBe(false);
  box.ok("undo", "--yes");
  expect(box.text(`${tree}/w`)).toBe("wip\n");
});

test("a script that deletes a worktree inside the checkout is told of it", () => {
  box.user("git worktree add -q data/tree");
  box.ok("-c", box.program("rm -rf data"));
  expect(box.sh("true").stderr).toContain("removed the worktree data/tree");
});

test("a folder is a build's by more than its name", () => {
  box.user("mkdir -p data/target data/web/dist; echo y | tee data/target/y data/web/package.json > data/web/dist/y");
  box.ok("-c", "rm -rf data");
  box.ok("undo", "--yes");
  expect(["target/y", "web/dist/y"].map((path) => existsSync(`${box.ws}/data/${path}`))).toEqual([true, false]);
});

test("a plain folder that the session has moved to is covered", () => {
  const thesis = box.write("home/thesis/text", "chapter");
  box.ok("cd", `${box.home}/thesis`);
  box.ok("-c", box.program("rm text"));
  box.ok("undo", "--yes");
  expect(readFileSync(thesis, "utf8")).toBe("chapter");
});

test("--forget erases the same content under other names", () => {
  box.ok("-c", box.program("cp .env notes/copy"));
  box.ok("-c", "rm .env notes/copy");
  expect(box.cdsh("changes", "--forget", ".env", "--yes", USER).stderr).toContain("the same content as notes/copy");
  expect(box.call(["grep", "-rl", "KEY=dummy", box.state]).stdout).toBe("");
});

test("a patch has binary files too, in both directions", () => {
  box.user("head -c 999 /dev/urandom > old.bin; printf '\\0' | tee -a old.bin > gone.bin");
  const before = box.picture();
  box.ok("-c", box.program("rm gone.bin; printf '\\0\\2' | tee new.bin >> old.bin"));
  const after = box.picture();
  box.user("cdsh changes 1 > ../patch; git apply -R ../patch");
  expect(box.picture()).toEqual(before);
  box.user("git apply ../patch");
  expect(box.picture()).toEqual(after);
});

test("what happens to a repository between calls is listed with the checkout around it", () => {
  box.user("git init -q nested; git -C nested commit -qm inner --allow-empty");
  box.ok("-c", box.program("true"));
  box.changes();
  box.user("chmod 600 .git/config; rm -rf nested/.git");
  const listed = box.changes("--all");
  const paths = listed.flatMap(({ files }) => files.map(({ path }) => path));
  expect(paths).toEqual(expect.arrayContaining([`${box.ws}/.git/config`, `${box.ws}/nested/.git/HEAD`]));
  box.ok("undo", String(listed.at(-1).id), "--yes");
  expect(box.user("git -C nested log --format=%s")).toBe("inner");
});

test("--force puts a worktree's .git back in place of a new repository, which can come back too", () => {
  const tree = box.ok("worktree", "fix");
  box.ok("-c", box.program("rm .git; git init -q; git commit -qm anew --allow-empty"));
  box.ok("undo", "--force", "--yes");
  expect(box.user(`git -C ${tree} log --format=%s`)).toBe("files");
  box.ok("undo", String(box.changes()[0].id), "--force", "--yes");
  expect(box.user(`git -C ${tree} log --format=%s`)).toBe("anew");
});
