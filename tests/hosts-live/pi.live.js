import { beforeEach, expect, test } from "bun:test";
import { readdirSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { HostRig, LAB, MODEL_URL, outside, tool } from "./rig.js";

const PI = `${LAB}/pi-coding-agent/node_modules/.bin/pi`;
const bash = (command) => tool("bash", { command });
const write = (path) => tool("write", { path, content: "x" });
const count = (text, part) => text.split(part).length - 1;

let rig;
const pi = (args, scripts, options) =>
  rig.jailed([PI, "--tools", "bash,read,write,edit,grep,ls,cd,delegate", ...args], scripts, options);
const turn = (steps, { args = [], ...options } = {}) => pi([...args, "-p", "script:main"], { main: steps }, options);
const storedUnder = () =>
  readdirSync(`${rig.home}/.pi/agent/sessions`, { recursive: true }).filter((path) => path.endsWith(".jsonl"));

beforeEach(() => {
  rig = new HostRig();
  Object.assign(rig.env, { PI_OFFLINE: "1", PI_TELEMETRY: "0", PI_SKIP_VERSION_CHECK: "1" });
  rig.writeJson("home/.pi/agent/settings.json", { defaultProvider: "scripted", defaultModel: "model" });
  const scripted = {
    baseUrl: `${MODEL_URL}/v1`,
    api: "openai-completions",
    apiKey: "dummy",
    models: [{ id: "model" }],
  };
  rig.writeJson("home/.pi/agent/models.json", { providers: { scripted } });
  rig.ok("init", "pi");
});

test("commands, file tools and searches follow, and the notice is sent once for each change", async () => {
  const odd = rig.mkdir("ws/no\u00a0break");
  rig.write("ws/sub/deep/found.txt", "needle\n");
  await turn([
    bash("cd sub"),
    write("@a"),
    tool("grep", { pattern: "needle" }),
    tool("edit", { path: "<<last:([\\w/]+\\.txt):1>>", edits: [{ oldText: "needle", newText: "edited" }] }),
    tool("cd", { path: odd }),
    write("b"),
    tool("cd", { path: rig.ws }),
    bash("touch c"),
  ]);
  expect(["a", "b", "c"].map((name) => rig.foldersWith(name))).toEqual([[rig.sub], [odd], [rig.ws]]);
  expect(readFileSync(`${rig.deep}/found.txt`, "utf8")).toBe("edited\n");
  const last = rig.requests().at(-1);
  expect([count(last, "have not moved from the workspace"), count(last, "no longer apply")]).toEqual([2, 1]);
  expect(rig.ok("doctor")).toMatch(/pi +wired up; hook last called 20.*shell last called 20/);
});

test("a guard binds commands and file tools, and a broken directory stops both", async () => {
  const guard = 'cdsh guard set --write sub --session "$(cdsh session list | cut -f1)"';
  await turn([
    outside(guard),
    write("a"),
    bash("touch b"),
    bash("cd sub/deep"),
    write("c"),
    outside("mv sub/deep sub/kept"),
    write("d"),
    bash("touch e"),
    bash("cd .."),
    write("f"),
  ]);
  expect([..."abcdef"].map((name) => rig.foldersWith(name))).toEqual([[], [], [`${rig.sub}/kept`], [], [], [rig.sub]]);
  expect(rig.requests().at(-1)).toContain("the guard does not allow writing");
});

test("a subagent starts from a snapshot, and its record ends with it", async () => {
  rig.write(
    "home/.pi/agent/extensions/delegate.js",
    `import { execFileSync } from "node:child_process";
    export default (pi) => pi.registerTool({
      name: "delegate", label: "delegate", description: "Runs a subagent", parameters: { type: "object", properties: {} },
      execute: async () => ({ content: [{ type: "text", text: execFileSync(${JSON.stringify(PI)}, ["--no-session", "-p", "script:child"], { input: "" }).toString() }] }),
    });`,
  );
  await pi(["-p", "script:main"], {
    main: [bash("cd sub"), tool("delegate"), write("c")],
    child: [write("a"), bash("cd deep"), write("b")],
  });
  expect([..."abc"].map((name) => rig.foldersWith(name))).toEqual([[rig.sub], [rig.deep], [rig.sub]]);
  expect(rig.sessions().map(({ directory }) => directory)).toEqual([rig.sub]);
});

test("/cd moves the open conversation with no model turn, and a bare one shows the status", async () => {
  rig.write("other/AGENTS.md", "instructions of the other project");
  const output = await pi(["-p", "script:first", `/cd ${rig.other}`, "/cd", "script:main"], {
    first: [bash("echo remember-me")],
    main: [bash("touch a"), write("b")],
  });
  expect(output).toContain(`workspace  ${rig.other}`);
  expect([rig.requests("first").length, rig.requests().length]).toEqual([2, 3]);
  expect(rig.requests()[0]).toContain("remember-me");
  expect(rig.requests()[0]).toContain("instructions of the other project");
  expect([rig.foldersWith("a"), rig.foldersWith("b")]).toEqual([[rig.other], [rig.other]]);
  expect(storedUnder()).toEqual([expect.stringMatching(/-other--\//)]);
});

test("a confirmed switch happens at the turn's end, and an unconfirmed one waits", async () => {
  await turn([tool("cd", { path: rig.other, workspace: true })]);
  expect(rig.sessions()).toMatchObject([{ workspace: rig.ws, relocation: { state: "awaiting-user" } }]);
  await turn([tool("cd", { path: rig.other, workspace: true, confirmed: true })], { args: ["-c"] });
  expect(rig.sessions()).toMatchObject([{ workspace: rig.other, override: null, relocation: null }]);
  await turn([bash("touch a")], { args: ["-c"], cwd: rig.other });
  expect(rig.requests()[0]).toContain("is agreed and queued");
  expect(rig.foldersWith("a")).toEqual([rig.other]);
});

test("a switch that another extension cancels is rolled back", async () => {
  rig.write(
    "home/.pi/agent/extensions/veto.js",
    'export default (pi) => pi.on("session_before_switch", () => ({ cancel: true }));',
  );
  await pi(["-p", "script:first", `/cd ${rig.other}`, "script:main"], { first: [], main: [] });
  expect(rig.sessions()).toMatchObject([
    { workspace: rig.ws, relocation: { state: "failed", error: expect.stringContaining("cancelled") } },
  ]);
  expect(storedUnder()).toEqual([expect.stringMatching(/-ws--\//)]);
  await turn([], { args: ["-c"] });
  expect(rig.requests()[0]).toContain("script:first");
});

test("a stored conversation is refused while pi runs, moves afterwards, and is relinked after a rename", async () => {
  const move = `cdsh relocate ${rig.other} --yes --session "$(cdsh session list | cut -f1)"`;
  await turn([bash("echo remember-me"), outside(`${move} 2> refusal`)]);
  expect(readFileSync(`${rig.ws}/refusal`, "utf8")).toContain("middle of a turn");
  const [{ session }] = rig.sessions();
  rig.ok("session", "close", "--session", session);
  rig.ok("relocate", rig.other, "--host", "pi", "--session", session, "--yes");
  const renamed = `${rig.root}/renamed`;
  renameSync(rig.other, renamed);
  expect(rig.ok("relocate", renamed, "--relink", rig.other, "--yes")).toContain(session);
  await turn([bash("touch a")], { args: ["-c"], cwd: renamed });
  expect(rig.requests()[0]).toContain("remember-me");
  expect(rig.foldersWith("a")).toEqual([renamed]);
});

test("with cdsh gone, pi still answers and its tools say why they fail", async () => {
  rmSync(`${rig.state}/bin/cdsh`);
  symlinkSync("/gone", `${rig.state}/bin/cdsh`);
  await turn([write("a")]);
  expect(rig.requests().at(-1)).toContain("cdsh could not be run");
  expect(rig.foldersWith("a")).toEqual([]);
});
