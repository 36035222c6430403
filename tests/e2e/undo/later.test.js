import { beforeEach, expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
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
