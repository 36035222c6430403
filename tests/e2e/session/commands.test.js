import { beforeEach, expect, test } from "bun:test";
import { readFileSync, symlinkSync } from "node:fs";
import { version } from "../../../package.json";
import { isCommandName } from "../../../src/system/arguments.ts";
import { processStart } from "../../../src/system/processes.ts";
import { expectRefusal, Scratch } from "../../support/scratch.js";

const isLinux = process.platform === "linux";
let box;
beforeEach(() => {
  box = new Scratch();
});

test("cd takes absolute and relative paths, ~, -, links, and names that look like numbers or options", () => {
  symlinkSync(box.other, `${box.deep}/link`);
  const steps = [
    [["sub"], box.sub],
    [["deep"], box.deep],
    [["link"], box.other],
    [["~"], box.home],
    [["-"], box.other],
  ];
  for (const name of ["007", "1.10", "true", "help", '"quoted"', "a=b"])
    steps.push([["--from-workspace", name], box.mkdir(`ws/${name}`)]);
  steps.push([["--from-workspace", "--", "-n"], box.mkdir("ws/-n")], [[box.ws], box.ws]);
  for (const [args, expected] of steps) {
    box.ok("cd", ...args);
    expect(box.ok("pwd")).toBe(expected);
  }
  expect(box.status()).toMatchObject({
    session: "one",
    host: null,
    workspace: box.ws,
    override: null,
    previous: `${box.ws}/-n`,
    relocation: null,
    guard: null,
  });
  expect(box.ok("cd")).toBe(box.ok("status"));
});

test("bad targets and usage get a message and move nothing", () => {
  box.write("ws/file", "");
  expectRefusal(box.cdsh("cd", "missing"), 1, `${box.ws}/missing`);
  expectRefusal(box.cdsh("cd", "file"), 1, "not a directory");
  expectRefusal(box.cdsh("cd", "-"), 1, "previous");
  expectRefusal(box.cdsh("cd", "sub", { env: { CDSH_SESSION: null } }), 2, "CDSH_SESSION");
  expectRefusal(box.cdsh("cd", "sub", "--confirmed"), 2, "workspace");
  expectRefusal(box.cdsh("cd", "sub", "deep"), 2, "deep");
  expectRefusal(box.cdsh("stauts"), 2, "status");
  expectRefusal(box.cdsh("session", "lst"), 2, "list");
  expect(box.where()).toBe(box.ws);
});

test("each level outranks the next, and status says which decided", () => {
  const check = (env, directory, level) => {
    expect(box.where({ env })).toBe(directory);
    expect(box.status({ env })).toMatchObject({ directory, level });
  };
  const both = { _DEFAULT_WORKING_DIR: "sub/deep", CDSH_DEFAULT_DIR: "sub" };
  check({}, box.ws, "workspace");
  check({ _DEFAULT_WORKING_DIR: "sub/deep" }, box.deep, "orchestrator-default");
  check(both, box.sub, "default");
  box.ok("cd", box.ws, { env: both });
  check(both, box.ws, "override");
  expect(box.where({ env: { ...both, CDSH_WORKDIR: "sub" } })).toBe(box.sub);
  expect(box.where({ cwd: box.other })).toBe(box.other);
  expect(box.cdsh("status", { cwd: box.other }).stderr).toContain(`starts in ${box.other}`);
  expectRefusal(box.sh("true", { env: { CDSH_WORKDIR: "missing" } }), 125, "missing");
});

test("the workspace is recorded once", () => {
  box.ok("-c", "true", { env: { CDSH_WORKSPACE: box.other } });
  expect(box.status().workspace).toBe(box.other);
  box.ok("session", "open", "../other");
  expectRefusal(box.cdsh("session", "open", "sub"), 1, "relocate");
  box.ok("session", "close");
  box.ok("session", "open", "sub");
  expect(box.status().workspace).toBe(box.sub);
});

test("a fork is a snapshot, and never replaces a session", () => {
  const child = { env: { CDSH_SESSION: "child" } };
  box.ok("cd", "sub");
  box.ok("session", "fork", "child");
  box.ok("cd", box.other);
  box.ok("cd", "deep", child);
  expectRefusal(box.cdsh("session", "fork", "child"), 1, "already exists");
  expect([box.where(), box.where(child)]).toEqual([box.other, box.deep]);
});

test.each([
  ["write", { file_path: "a", content: "b" }, { file_path: "@/a", content: "b" }],
  ["read_image", { file_path: "/a" }, { file_path: "/a" }],
  ["edit", {}, {}],
  ["grep", { pattern: "*" }, { pattern: "*", path: "@" }],
  ["bash", { workdir: "deep" }, { workdir: "@/deep" }],
  ["execute_shell_command", { working_directory: null }, { working_directory: "@" }],
  ["present", { files: [{ path: "a" }, 3] }, { files: [{ path: "@/a" }, 3] }],
  ["constructor", { path: "a" }, { path: "a" }],
])("resolve --tool %s", (name, input, expected) => {
  box.ok("cd", "sub");
  expect(box.ok("resolve", "--tool", name, { stdin: JSON.stringify(input) })).toBe(
    JSON.stringify(expected).replaceAll("@", box.sub),
  );
});

test("resolve prints one path a line, and refuses what is not a tool call", () => {
  box.ok("cd", "sub");
  expect(box.ok("resolve", "007", "../b", "/c", "help", "--", "-d").split("\n")).toEqual([
    `${box.sub}/007`,
    `${box.ws}/b`,
    "/c",
    `${box.sub}/help`,
    `${box.sub}/-d`,
  ]);
  expectRefusal(box.cdsh("resolve", "--tool", "read", { stdin: "[" }), 2, "JSON");
  expectRefusal(box.cdsh("resolve"), 2, "--tool");
});

test("the notice changes only with the state, and has an example only inside the workspace", () => {
  expect(box.cdsh("context").stdout).toBe("");
  box.ok("cd", "sub");
  const notice = box.ok("context");
  expect(notice).toContain('"sub/notes.md"');
  box.ok("-c", "true");
  expect(box.ok("context")).toBe(notice);
  box.ok("cd", box.other);
  expect(box.ok("context")).toContain(box.other);
  expect(box.ok("context")).not.toContain("notes.md");
});

test("exec runs a program with no shell in between", () => {
  box.ok("cd", "sub");
  expect(box.ok("exec", "--workdir", "deep", "--", "pwd", "-P")).toBe(box.deep);
  expect(box.ok("exec", "--", "echo", "007", "$HOME", "--json", "--help", "'a'", "")).toBe(
    "007 $HOME --json --help 'a' ",
  );
  expect(box.ok("exec", "--env", "A=b=c", "--env", "CDSH_HOME=/x", "--", "sh", "-c", "echo $A $CDSH_HOME; pwd")).toBe(
    `b=c /x\n${box.sub}`,
  );
  expect(box.ok("exec", "--workdir", "/", "--workdir", "deep", "--shell", "--", "true && pwd")).toBe(box.deep);
  expectRefusal(box.cdsh("exec", "--shell", "--", "cd", "deep"), 2, "one word");
  expectRefusal(box.cdsh("exec", "ls"), 2, "cdsh exec --help");
  expectRefusal(box.cdsh("exec", "--", "missing-program"), 127, "missing-program");
  expectRefusal(box.cdsh("exec", "--timeout", "soon", "--", "true"), 2, "--timeout");
  expectRefusal(box.cdsh("exec", "--env", "A", "--", "true"), 2, "NAME=VALUE");
});

test.if(isLinux).each(["exec --", "exec --timeout 20 --", "run --"])(
  "%s passes descriptors, signals and blocking pipes on as they are",
  (command) => {
    const probe =
      "sh -c 'ls /proc/self/fd; grep -h -e ^flags -e ^SigIgn /proc/self/fdinfo/[012] /proc/self/status' 7</dev/null 2>&1 | cat";
    const output = (prefix) => box.call(["/bin/bash", "--norc", "-c", `true | ${prefix} ${probe}`]).stdout;
    expect(output(`cdsh ${command}`)).toBe(output(""));
  },
);

test("exec --json gives the streams, the status and the directory, within the limit", () => {
  const run = (script) => JSON.parse(box.cdsh("exec", "--json", "--workdir", "sub", "--", "sh", "-c", script).stdout);
  expect(run("echo a; echo b >&2; exit 3")).toEqual({
    stdout: "a\n",
    stderr: "b\n",
    exitCode: 3,
    directory: box.sub,
    timedOut: false,
    truncated: false,
  });
  expect(run("kill -9 $$").exitCode).toBe(137);
  const flood = run("yes | head -c 3000000");
  expect([flood.stdout.length, flood.truncated, flood.exitCode]).toEqual([1 << 20, true, 0]);
});

test.if(isLinux)("a timeout ends the whole tree, daemons included", () => {
  const script = "(setsid sh -c 'trap \"\" TERM; echo $$ > daemon; exec sleep 60' &); sleep 60";
  expectRefusal(box.cdsh("exec", "--timeout", "2", "--", "sh", "-c", script), 124, "timed out");
  expect(processStart(Number(readFileSync(`${box.ws}/daemon`, "utf8")))).toBeNull();
});

test("help, version and completion", () => {
  const help = box.ok("--help");
  expect(help).toContain("Examples:");
  const commands = [...help.split("Options:")[0].matchAll(/^ {2}cdsh (\w+)/gm)].map(([, name]) => name);
  expect(commands.length).toBeGreaterThan(15);
  expect(commands.filter((name) => !isCommandName(name))).toEqual([]);
  expect(box.ok("--version")).toBe(version);
  const completed = box.call([
    "bash",
    "--norc",
    "-c",
    'eval "$(cdsh completion)"; COMP_WORDS=(cdsh hist); COMP_CWORD=1; _cdsh_yargs_completions; echo "${COMPREPLY[@]}"',
  ]);
  expect(completed.stdout).toBe("history\n");
});
