// A host's rule that denies a path holds in the repository's other checkouts. tests/hosts-live has the real hosts.
import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { deniedToRead } from "../../../src/guard/host-denials.ts";
import { Driver } from "./drivers.js";

const json = JSON.stringify;
const POLICY = `[[rule]]\ntoolName = ["read_file"]\nargsPattern = '"file_path":"vault/'\ndecision = "deny"\n`;
const PROFILE = `default_permissions = "own"\npermissions.own.extends = "base"
permissions.base.filesystem.":workspace_roots" = { "." = "write", vault = "deny" }`;
const report = (host) => host.send({ kind: "folders", permissions: { read: { "*": "allow", "vault/*": "deny" } } });
const writes = (path, text) => (host) => host.box.write(path, text);

/** `[host, its tool for reading, that tool's argument, what denies vault/]` */
const WAYS = [
  ["claude", "Read", "file_path", writes("ws/.claude/settings.json", json({ permissions: { deny: ["Read(vault)"] } }))],
  ["codex", "view_image", "path", writes("ws/.codex/config.toml", PROFILE)],
  [
    "copilot",
    "view",
    "path",
    writes(
      "home/.copilot/settings.json",
      json({ sandbox: { enabled: true, userPolicy: { filesystem: { deniedPaths: ["vault"] } } } }),
    ),
  ],
  ["gemini", "read_file", "file_path", writes("ws/.geminiignore", "\ufeff/vault/\r\n")],
  ["gemini", "read_file", "file_path", writes("home/.gemini/policies/own.toml", POLICY)],
  ["kilo", "read", "filePath", report],
  ["opencode", "read", "filePath", report],
  ["qwen", "read_file", "file_path", writes("ws/.aiignore", "vault\n")],
  [
    "qwen",
    "read_file",
    "file_path",
    writes("ws/.qwen/settings.json", '// note\n{"permissions": {"deny": ["Read(/vault/**)"]}}'),
  ],
];

function open(name) {
  const host = new Driver(name);
  const tree = host.box.worktree();
  for (const top of ["ws", "tree"])
    for (const file of ["vault/key", "open"]) host.box.write(`${top}/${file}`, `text of ${file}\n`);
  return { host, box: host.box, tree };
}

function qwenDenying(...deny) {
  const opened = open("qwen");
  opened.box.write("ws/.qwen/settings.json", json({ permissions: { deny } }));
  return opened;
}

test.each(WAYS)("%s: %s of a denied file is refused in a worktree, also through a link", (name, tool, field, deny) => {
  const { host, box, tree } = open(name);
  box.call(["ln", "-s", "vault/key", `${tree}/link`]);
  const isDenied = (file) => /denies .*as it does in the project/.test(host.before(tool, { [field]: file }).denied);
  expect(isDenied(`${tree}/vault/key`)).toBe(false);
  deny(host);
  expect(["vault/key", "link", "open"].map((file) => isDenied(`${tree}/${file}`))).toEqual([true, true, false]);
});

test("a command is refused for printing or writing a denied file, and not for only naming it", () => {
  const { host, tree } = qwenDenying("Read(./vault/**)", "Edit(open)");
  const isDenied = (command) => Boolean(host.before("run_shell_command", { command }).denied);
  const refused = [`cat ${tree}/vault/key`, `cd ${tree} && cd vault && tail key`, `wc < ${tree}/vault/key`];
  const allowed = [`cd ${tree} && cat open`, `cd ${tree} && git add vault/key`, `grep vault/key ${tree}/open`];
  expect([...refused, `echo new > ${tree}/open`].filter((command) => !isDenied(command))).toEqual([]);
  expect(allowed.filter(isDenied)).toEqual([]);
});

test("a search is refused only if it would show lines of a hidden file", () => {
  const { host, box, tree } = open("qwen");
  box.write("ws/.qwenignore", "vault/\n");
  const isDenied = (pattern, glob) => Boolean(host.before("grep_search", { path: tree, pattern, glob }).denied);
  const refused = [["TEXT"], ["te.t", "key"], ["text", "!open"], ["(unclosed"]];
  const allowed = [["of open"], ["nowhere"], ["text", "op*"], ["text", "!**/vault/**"]];
  expect(refused.filter((search) => !isDenied(...search))).toEqual([]);
  expect(allowed.filter((search) => isDenied(...search))).toEqual([]);
});

test("a host that is started in a worktree has the main checkout's rules, but for one against all of that", () => {
  const { host, box, tree } = qwenDenying("Read(./vault/**)");
  box.write("home/.qwen/settings.json", json({ permissions: { deny: [`Read(/${box.ws}/**)`] } }));
  Object.assign(host, { id: "two", root: tree });
  const isDenied = (file) => Boolean(host.before("read_file", { file_path: `${tree}/${file}` }).denied);
  expect(["vault/key", "open"].map(isDenied)).toEqual([true, false]);
});

test("damaged settings deny nothing, and stop nothing", () => {
  const { host, box, tree } = open("qwen");
  for (const text of ["{", "[]", json({ permissions: { deny: [7, "Read(", "Read([)"] } })]) {
    box.write("ws/.qwen/settings.json", text);
    const { denied, failure } = host.before("read_file", { file_path: `${tree}/open` });
    expect(denied ?? failure).toBeUndefined();
  }
});

test("a local file that a sandbox denies is not copied to a worktree, and one that only a rule denies is", () => {
  const { box } = qwenDenying("Read(./.env.test)");
  box.write("ws/.git/info/exclude", ".env*\n");
  for (const name of [".env", ".env.test"]) box.write(`ws/${name}`, "KEY=dummy\n");
  box.write("ws/.claude/settings.json", json({ sandbox: { enabled: true }, permissions: { deny: ["Read(./.env)"] } }));
  const { stdout, stderr } = box.cdsh("worktree", "task");
  expect(stderr).toContain("not copied, because a host's sandbox denies reading them: .env\n");
  expect([".env", ".env.test"].map((name) => existsSync(`${stdout.trim()}/${name}`))).toEqual([false, true]);
});

test("a session's host says which files must not be shown, in any checkout", async () => {
  const { box, tree } = qwenDenying("Read(./vault/**)", "Edit(open)");
  const paths = [box.ws, tree].flatMap((top) => [`${top}/vault/deleted`, `${top}/open`]);
  const hidden = async (host) => paths.map(await deniedToRead({ record: { host, workspace: box.ws, adapter: {} } }));
  expect(await hidden("qwen")).toEqual([true, false, true, false]);
  expect(await hidden(null)).toEqual([false, false, false, false]);
});
