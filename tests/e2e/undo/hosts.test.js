import { expect, test } from "bun:test";
import { readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { USER } from "../../support/undo.js";
import { Driver, HOSTS } from "../hosts/drivers.js";

function open(name) {
  const host = new Driver(name);
  const { box } = host;
  box.write("home/.config/cdsh/config.toml", 'collisions = "off"\nundoLimit = "1 MB"');
  box.git("init", "-q");
  for (const file of ["draft", "file"]) box.write(`ws/${file}`, "unsaved\n");
  box.write("bin/tidy", "#!/bin/sh\nrm draft\n", 0o755);
  host.send({ kind: "turn-start" });
  const text = (path) => readFileSync(`${box.ws}/${path}`, "utf8");
  const changed = () =>
    JSON.parse(box.ok("changes", "--json", "--all"))
      .filter(({ session }) => session !== null)
      .map(({ files }) => files.map(({ path }) => path.slice(box.ws.length + 1)).join());
  return { host, box, text, changed };
}

test.each(HOSTS)("%s: a command and a file tool are each one change, which ends with the call", (name) => {
  const { host, box, text, changed } = open(name);
  expect(host.shell("tidy").said).toContain("`cdsh undo 1 --yes` brings it back");
  const [tool, given] = host.wire.write("file", host);
  const { input } = host.before(tool, given);
  writeFileSync(`${box.ws}/file`, "new\n");
  host.send({ kind: "after-tool", tool, input });
  box.write("ws/later", "the user's own\n");
  expect(changed()).toEqual(["file", "draft"]);
  box.ok("undo", "1", "--since", "--yes", USER);
  expect(["draft", "file", "later"].map(text)).toEqual(["unsaved\n", "unsaved\n", "the user's own\n"]);
});

test.each(HOSTS)("%s: a command that was stopped runs when the model repeats it", (name) => {
  const { host, box } = open(name);
  box.write("home/.config/cdsh/config.toml", 'undoLimit = "1 MB"');
  const isStopped = (command) => /same call again/.test(host.shell(command).said);
  expect(["git clean -fq", "git clean -fq"].map(isStopped)).toEqual([true, false]);
  box.write("ws/big", Buffer.alloc(2 << 20));
  expect(["rm big", "rm big"].map(isStopped)).toEqual([true, false]);
  expect(box.git("status", "--short")).toBe("");
});

test("a call that a plugin sends twice is one change, and is stopped twice", () => {
  const { host, box, changed } = open("pi");
  const send = (kind, call, command) => host.send({ kind, call, tool: "bash", input: { command } });
  for (const _ of [1, 2]) send("before-tool", "first", "tidy");
  box.call(["tidy"]);
  send("after-tool", "first");
  expect(changed()).toEqual(["draft"]);
  box.write("ws/big", Buffer.alloc(2 << 20));
  const isDenied = (call) => Boolean(send("before-tool", call, "rm big").denied);
  expect(["second", "second", "third"].map(isDenied)).toEqual([true, true, false]);
});

test("the end of one call does not end another that has yet to write", () => {
  const { host, box, changed } = open("pi");
  for (const path of ["draft", "file"]) host.send({ kind: "before-tool", call: path, tool: "write", input: { path } });
  for (const path of ["draft", "file"]) {
    box.write(`ws/${path}`, "new\n");
    host.send({ kind: "after-tool", call: path });
  }
  expect(changed()).toEqual(["file", "draft"]);
});

test("what the user writes while a command waits for approval is saved too", () => {
  const { host, box, text } = open("pi");
  host.send({ kind: "before-tool", call: "one", tool: "bash", input: { command: "tidy" } });
  box.write("ws/draft", "written meanwhile\n");
  box.ok("changes");
  const folder = `${box.state}/undo/v2/open`;
  for (const name of readdirSync(folder)) utimesSync(`${folder}/${name}`, new Date(0), new Date(0));
  box.ok("-c", "tidy", { env: { CDSH_SESSION: host.id } });
  host.send({ kind: "after-tool", call: "one" });
  box.ok("undo", "--yes");
  expect(text("draft")).toBe("written meanwhile\n");
});

test("an interrupted call is closed at the turn's end, and what reaches the workspace from a worktree is nobody's", () => {
  const { host, box } = open("pi");
  host.before("bash", { command: "tidy" });
  box.call(["tidy"]);
  host.send({ kind: "turn-end" });
  host.user("cd", box.worktree());
  host.send({ kind: "turn-start" });
  host.before("bash", { command: "make" });
  box.write("ws/file", "by some script\n");
  host.send({ kind: "turn-end" });
  const listed = JSON.parse(box.ok("changes", "--json", "--all", USER));
  expect(listed.map(({ session, files }) => [session, files])).toMatchObject([
    [null, [{ path: `${box.ws}/file` }]],
    [host.id, [{ path: `${box.ws}/draft`, sharedWith: [null] }]],
  ]);
});

test("a merge leaves a write that may be somebody else's", () => {
  const { host, box, text } = open("pi");
  const edit = (line) => ["sed", "-i", `s/^${line}$/new/`, "file"];
  box.write("ws/file", "1\n2\n3\n4\n5\n6\n7\n8\n9\n");
  host.before("bash", { command: "tidy" });
  box.call(edit(1));
  host.send({ kind: "turn-end" });
  host.send({ kind: "turn-start" });
  host.shell(edit(5).join(" ").replace("$", "\\$"));
  box.call(edit(9));
  const shared = JSON.parse(box.ok("changes", "--json", "--all", USER)).find(({ files }) => files[0].sharedWith);
  box.ok("undo", String(shared.id), "--since", "--yes", USER);
  expect(text("file")).toBe("new\n2\n3\n4\n5\n6\n7\n8\nnew\n");
});
