import { beforeEach, expect, test } from "bun:test";
import { readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { HostRig, LAB, MODEL_URL, outside, tool } from "./rig.js";

const GEMINI = `${LAB}/gemini-cli/node_modules/.bin/gemini`;
const ONLY_SESSION = `--session "$(cdsh session list --json | grep -o '[0-9a-f-]\\{36\\}' | head -1)"`;

const shell = (command, args) => tool("run_shell_command", { command, ...args });
const write = (file_path) => tool("write_file", { file_path, content: "x" });

let rig;

beforeEach(() => {
  rig = new HostRig();
  Object.assign(rig.env, {
    GEMINI_API_KEY: "dummy",
    GOOGLE_GEMINI_BASE_URL: MODEL_URL,
    GEMINI_CLI_TRUST_WORKSPACE: "true",
  });
  rig.git("init", "-q");
  configure();
});

function configure(security) {
  rig.writeJson("home/.gemini/settings.json", {
    security: { auth: { selectedType: "gemini-api-key" }, ...security },
    privacy: { usageStatisticsEnabled: false },
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    // The scripts repeat themselves.
    model: { name: "gemini-2.5-pro", disableLoopDetection: true },
  });
  rig.ok("init", "gemini");
}

function commandLine({ args = ["--yolo"], prompt = "script:main", launcher = ["cdsh", "run", "--"] } = {}) {
  return [...launcher, GEMINI, ...args, "-p", prompt];
}

function turn(main, options = {}) {
  return rig.jailed(commandLine(options), { main, ...options.scripts }, { cwd: options.cwd });
}

const resumed = (id, cwd) => ({ args: ["--yolo", "--resume", id], cwd });
const conversation = (script) => rig.requests(script).at(-1);
const count = (text, part) => text.split(part).length - 1;

function results(script) {
  const parts = JSON.parse(conversation(script)).contents.flatMap(({ parts }) => parts);
  return parts.filter(({ functionResponse }) => functionResponse).map((part) => JSON.stringify(part));
}

test("commands and file tools follow a cd, also after a restart", async () => {
  for (const folder of ["ws", "ws/sub"]) rig.write(`${folder}/f.txt`, `old in ${folder}\n`);
  await turn([
    shell("cd sub"),
    shell("touch a"),
    write("added"),
    tool("replace", { file_path: "f.txt", old_string: "old", new_string: "new", instruction: "edit" }),
    tool("grep_search", { pattern: "in ws" }),
    tool("read_file", { file_path: "<<last:File: ([\\w/.]+)>>" }),
    tool("glob", { pattern: "*.txt" }),
    shell("touch relative", { dir_path: "deep" }),
    shell("touch explicit", { dir_path: rig.ws }),
    shell("cd -"),
    shell("cd sub && touch visited"),
    shell("touch b"),
    shell("cdsh cd sub"),
    tool("mcp_cdsh_cd", { path: "deep" }),
  ]);
  for (const name of ["a", "added", "visited"]) expect(rig.foldersWith(name), name).toEqual([rig.sub]);
  for (const name of ["explicit", "b"]) expect(rig.foldersWith(name), name).toEqual([rig.ws]);
  expect(rig.foldersWith("relative")).toEqual([rig.deep]);
  expect(results()[5]).toContain("new in ws/sub");
  expect(results()[6]).toContain(`${rig.sub}/f.txt`);
  expect(count(conversation(), "Relative paths in run_shell_command")).toBe(3);
  expect(count(conversation(), "Earlier notices about it no longer apply")).toBe(1);

  await turn([shell("touch c")], resumed("latest"));
  expect(rig.foldersWith("c")).toEqual([rig.deep]);
  // The hooks went through the shell too, and made no session of `cdsh run`'s own.
  expect(rig.sessions()).toHaveLength(1);
});

test("after a cd, policies still deny, allow without a prompt, and get nothing approved for them", async () => {
  const rule = (prefix, decision) =>
    `[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "${prefix}"\ndecision = "${decision}"\npriority = 100\n`;
  rig.write("home/.gemini/policies/own.toml", rule("touch", "deny") + rule("mkdir", "allow") + rule("cd", "allow"));
  const attempts = [shell("touch denied"), shell("mkdir denied && touch x"), shell("mkfifo denied"), write("denied")];
  await turn([shell("cd sub"), shell("mkdir allowed"), ...attempts, shell("mkdir last && cd last")], { args: [] });
  expect(rig.foldersWith("allowed")).toEqual([rig.sub]);
  expect(rig.foldersWith("denied")).toEqual([]);
  for (const result of results().slice(2, 5)) expect(result).toContain("denied by policy");
  expect(rig.sessions()[0].directory).toBe(join(rig.sub, "last"));
});

test("outside the workspace, or in a directory that is gone, every tool stops until a cd", async () => {
  await turn([
    shell("cd ../other"),
    shell("touch lost"),
    write("lost"),
    shell("cd ../ws/sub/deep"),
    outside(`rmdir ${rig.deep}`),
    shell("touch lost"),
    write("lost"),
    shell("cd .."),
    shell("touch a"),
  ]);
  expect(results()[0]).toContain(`/directory add ${rig.other}`);
  for (const result of results().slice(1, 3)) expect(result).toContain("not in workspace");
  for (const result of results().slice(4, 6)) expect(result).toContain("no longer exists");
  expect(rig.foldersWith("lost")).toEqual([]);
  expect(rig.foldersWith("a")).toEqual([rig.sub]);

  const args = ["--yolo", "--include-directories", rig.other];
  await turn([shell("cd ../other"), shell("touch b"), write("c")], { args });
  expect([...rig.foldersWith("b"), ...rig.foldersWith("c")]).toEqual([rig.other, rig.other]);
});

test("a subagent works in the session's directory, and nothing moves while it runs", async () => {
  rig.write("home/.gemini/agents/helper.md", "---\nname: helper\ndescription: Helps\n---\nHelp.\n");
  const helper = [shell("cd deep"), shell("cdsh cd deep"), shell("touch a"), tool("complete_task", { result: "ok" })];
  const main = [shell("cd sub"), tool("invoke_agent", { agent_name: "helper", prompt: "script:helper" })];
  await turn([...main, shell("touch b"), shell("cd deep"), shell("touch c")], { scripts: { helper } });
  expect(["a", "b", "c"].flatMap((name) => rig.foldersWith(name))).toEqual([rig.sub, rig.sub, rig.deep]);
  expect(rig.requests("helper")[0]).toContain("The working directory is");
  for (const result of results("helper").slice(0, 2)) expect(result).toContain("while a subagent runs");
});

test("the guard holds for commands and file tools, and without the shell commands are refused", async () => {
  await turn([
    outside(`cdsh guard set --write ${rig.sub} ${ONLY_SESSION}`),
    shell("touch denied"),
    write("denied"),
    write("sub/%2e%2e/denied"),
    shell("cd sub"),
    shell("touch a"),
    write("b"),
  ]);
  expect(results()[0]).toContain("Permission denied");
  for (const result of results().slice(1, 3)) expect(result).toContain("the guard does not allow");
  expect(results()[4]).not.toContain("denied");

  await turn([shell("touch denied"), write("c")], { ...resumed("latest"), launcher: [] });
  expect(conversation()).toContain("the guard cannot be enforced");
  expect(rig.foldersWith("denied")).toEqual([]);
  expect(["a", "b", "c"].flatMap((name) => rig.foldersWith(name))).toEqual([rig.sub, rig.sub, rig.sub]);
});

test("a conversation that the user has named is guarded from its first command", async () => {
  rig.ok("guard", "set", "--session", "review", "--write", "sub");
  const launcher = ["cdsh", "run", "--session", "review", "--"];
  await turn([shell("touch denied"), write("denied"), shell("cd sub"), shell("touch a")], { launcher });
  expect([...rig.foldersWith("denied"), ...rig.foldersWith("a")]).toEqual([rig.sub]);
  expect(rig.sessions().map(({ session }) => session)).toEqual(["review"]);
});

test("a stored conversation resumes after a move to a directory of the same name, and after a rename", async () => {
  await turn([{ text: "remember the heron" }]);
  const [{ session }] = rig.sessions();
  rig.ok("session", "close", "--session", session);
  const twin = rig.mkdir("other/ws");
  rig.ok("relocate", twin, "--yes", "--host", "gemini", "--session", session);
  await turn([shell("touch a")], resumed(session, twin));
  expect(conversation()).toContain("remember the heron");
  expect(rig.foldersWith("a")).toEqual([twin]);

  const renamed = join(rig.root, "My App_1");
  renameSync(rig.other, renamed);
  rig.ok("relocate", renamed, "--relink", rig.other, "--yes");
  await turn([shell("touch b")], resumed("latest", join(renamed, "ws")));
  expect(conversation()).toContain("remember the heron");
  expect(rig.foldersWith("b")).toEqual([join(renamed, "ws")]);
});

test("the user's /cd needs no model, and the conversation moves once Gemini CLI has gone", async () => {
  await turn([outside(`cdsh relocate ${rig.other} --yes ${ONLY_SESSION} 2> ${rig.root}/early`), { text: "a heron" }]);
  expect(readFileSync(join(rig.root, "early"), "utf8")).toContain("in the middle of a turn");

  // The jail ends with its command, so that waits for the move.
  const wait = `until cdsh session list --json | grep -q '"workspace": *"${rig.other}"'; do sleep 0.1; done`;
  const cd = commandLine({ ...resumed("latest"), prompt: "/cd ../other" });
  const output = await rig.jailed(["/bin/sh", "-c", `"$@"; ${wait}`, "-", ...cd], {});
  expect(output).toContain(`Now in ${rig.other}`);
  expect(rig.requests()).toEqual([]);

  await turn([shell("touch a")], resumed("latest", rig.other));
  expect(conversation()).toContain("a heron");
  expect(rig.foldersWith("a")).toEqual([rig.other]);
});

test("started from its own command, a second Gemini CLI has its own session", async () => {
  const inner = commandLine({ prompt: "script:inner", launcher: [] }).join(" ");
  await turn([shell("cd sub"), shell(inner), shell("touch outer")], {
    scripts: { inner: [shell("cd deep"), shell("touch inner")] },
  });
  expect([...rig.foldersWith("outer"), ...rig.foldersWith("inner")]).toEqual([rig.sub, rig.deep]);
});

test("without its binary, the prompt still goes through and tools say what is missing", async () => {
  rmSync(join(rig.state, "bin/cdsh"));
  await turn([shell("touch a")], { launcher: [] });
  expect(results()[0]).toContain("bin/cdsh: No such file");
  expect(rig.foldersWith("a")).toEqual([]);
});

test("in the tool sandbox a cd sticks, the guard holds, and the user is not asked to open cdsh's state", async () => {
  configure({ toolSandboxing: true });
  await turn([
    shell("cd sub"),
    shell("touch a"),
    outside(`cdsh guard set --write ${rig.deep} ${ONLY_SESSION}`),
    shell("touch denied"),
    shell("cd deep"),
    shell("touch b"),
    shell(`echo > ${rig.other}/denied`),
  ]);
  expect(["a", "denied", "b"].flatMap((name) => rig.foldersWith(name))).toEqual([rig.sub, rig.deep]);
  expect(results().join()).not.toContain(rig.state);
});
