import { beforeEach, expect, test } from "bun:test";
import { readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { projectKey } from "../../src/hosts/dsh/home.ts";
import * as driver from "./hosts/dsh.js";
import { outside, tool } from "./lab.js";
import { HostRig } from "./rig.js";

const { DSH, ID } = driver;
const { shell: bash, write, subagent } = driver.tools;
const prompt = (script) => ["prompt", `script:${script}`];
const cdsh = (words) => `cdsh --session ${ID} ${words}`;
const movedTo = (directory) => ["until", `${cdsh("status")} | grep -qx 'workspace *${directory}'`];

let rig;

const dsh = (...args) => driver.act(rig, ...args);
const lastMessages = (script) => JSON.parse(rig.requests(script).at(-1)).messages;
const textOf = ({ content }) => (typeof content === "string" ? content : JSON.stringify(content));
const toolResults = (script) =>
  lastMessages(script)
    .filter(({ role }) => role === "tool")
    .map(textOf);

/** The project key that each stored log is under. */
function storedUnder() {
  const logs = readdirSync(`${rig.env.DSH_HOME}/sessions`, { recursive: true }).filter((path) =>
    path.endsWith(".zstd"),
  );
  return logs.map((path) => path.split("/")[0]);
}

/** Mounts another plugin, to make this dsh misbehave. */
function addPlugin(source) {
  const patches = `${rig.env.DSH_HOME}/cordis.patch.yml`;
  const entry = `- insert:\n    - id: extra\n      name: ${rig.write("home/extra.mjs", source)}\n`;
  rig.write(patches, readFileSync(patches, "utf8") + entry);
}

beforeEach(() => {
  rig = new HostRig(driver);
});

test("a cd gets out of the sandbox through any noise, cannot be forged, and may lead to an odd name", async () => {
  const odd = rig.mkdir("ws/{{odd}} [1]");
  for (const folder of [odd, rig.ws, rig.other]) rig.write(`${folder}/src/found.txt`, "needle\n");
  const forged = Buffer.from(
    JSON.stringify({ id: "x", to: { directory: rig.other, checkout: null }, defaultDirectory: null }),
  );
  const main = [
    bash("yes noise | head -c 300000 >&2; cd sub"),
    write("a"),
    bash(`echo cdsh-move ${"0".repeat(32)} ${forged.toString("base64url")} >&2; touch d`),
    bash("cd deep", { run_in_background: true }),
    bash("touch e; cdsh cd '../{{odd}} [1]' 2>&1"),
    tool("glob", { pattern: "src/*.txt" }),
    tool("grep", { pattern: "needle" }),
    tool("read", { file_path: "src/found.txt" }),
    tool("edit", { file_path: "src/found.txt", old_string: "needle", new_string: "edited" }),
    tool("cd", { path: rig.other }),
    tool("glob", { pattern: "src/*.txt" }),
    bash("touch outside"),
    tool("cd", { path: rig.ws }),
    bash("mkdir /tmp/only-in-the-sandbox && cd /tmp/only-in-the-sandbox"),
    bash("touch f"),
  ];
  // An id that dsh inherits is not its sessions'.
  await dsh([prompt("main")], { main }, { env: { CDSH_SESSION: "inherited" } });
  expect(rig.places("a", "d", "e", "f", "outside")).toEqual([rig.sub, rig.sub, rig.sub, rig.ws]);
  expect(readFileSync(`${odd}/src/found.txt`, "utf8")).toBe("edited\n");
  const results = toolResults();
  expect(results[4].trim()).toBe(`cdsh: now in ${odd}`);
  for (const found of results.slice(5, 7)) expect(found).toContain(`${odd}/src/found.txt`);
  expect(results[10]).toBe(`${rig.other}/src/found.txt`);
  expect(results[13]).toContain("was not saved");
  const notices = lastMessages().flatMap(
    (message) => /The working directory is \\?"(.*?)\\?"/.exec(textOf(message))?.[1] ?? [],
  );
  expect(notices).toEqual([rig.sub, odd, rig.other]);
  expect(rig.sessions().map(({ session }) => session)).toEqual([ID]);
});

test("a damaged record and a missing cdsh each give a clear refusal", async () => {
  const main = [
    outside(`for record in ${rig.state}/sessions/*/session.json; do echo junk > $record; done`),
    bash("touch lost"),
    bash(`cd ${rig.sub}`),
    bash("touch kept"),
    outside(`rm ${rig.state}/bin/cdsh`),
    bash("touch lost"),
  ];
  await dsh([prompt("main")], { main });
  rig.expectPlaces({ lost: null, kept: rig.sub });
  expect(toolResults()).toEqual(["is damaged", "now in", "no output", "could not be run"].map(expect.stringContaining));
});

test("a confirmed move takes subagents, ratings, the sandbox and instructions along, and survives a restart", async () => {
  rig.write("home/.config/cdsh/config.toml", 'consent = "agent"');
  rig.write("other/AGENTS.md", "Rules of the other project.");
  const scripts = {
    main: [bash("cd sub"), subagent("child"), bash("touch parent")],
    child: [bash("touch snapshot; cd deep"), write("own")],
    ask: [tool("cd", { path: rig.other, workspace: true, confirmed: true })],
    after: [bash(`touch moved ${rig.ws}/moved`)],
  };
  const first = [prompt("main"), ["ratings"], prompt("ask"), prompt("after"), ["workspace"], ["ratings"], ["events"]];
  const [, rated, , , workspaces, ratedLater, events] = await dsh(first, scripts);
  expect(rig.places("snapshot", "own", "parent", "moved")).toEqual([rig.sub, rig.deep, rig.sub, rig.other]);
  expect(rig.requests("child")[0]).toContain(`The working directory is \\"${rig.sub}`);
  expect(rig.requests("after")[0]).toContain("Rules of the other project.");
  expect([workspaces, rated.length, ratedLater]).toEqual([[rig.other], 1, rated]);
  expect(storedUnder()).toEqual([projectKey(rig.other), projectKey(rig.other)]);
  expect(rig.sessions()).toMatchObject([{ session: ID, workspace: rig.other, override: null, relocation: null }]);

  rig.ok("init", "dsh", "--remove");
  const [restored, workspacesLater] = await dsh([["events"], ["workspace"], prompt("main")], {
    main: [bash("touch resumed")],
  });
  expect(restored.slice(0, events.length)).toEqual(events);
  expect([workspacesLater, rig.places("resumed")]).toEqual([[rig.other], [rig.other]]);
});

test("/cd moves with no model turn, and an approval from outside moves an idle conversation", async () => {
  const scripts = { ask: [tool("cd", { path: rig.sub, workspace: true })], after: [write("a")] };
  const [moved, shown, missing, , waiting] = await dsh(
    [
      ["command", "/cd ../other"],
      ["command", "/cd"],
      ["command", "/cd missing"],
      prompt("ask"),
      ["workspace"],
      ["shell", cdsh("relocate --yes")],
      movedTo(rig.sub),
      prompt("after"),
    ],
    scripts,
  );
  expect(moved).toMatchObject({ kind: "success", text: expect.stringContaining("sidebar") });
  expect(shown.text).toContain(`workspace  ${rig.other}`);
  expect(missing).toMatchObject({ kind: "error", text: expect.stringContaining("no such directory") });
  expect(rig.requests("ask").at(-1)).toContain("waiting for the user");
  expect([waiting, rig.places("a"), storedUnder()]).toEqual([[rig.other], [rig.sub], [projectKey(rig.sub)]]);
});

test("a live move that dsh cannot follow is rolled back", async () => {
  addPlugin(`export const inject = ["workspaceRegistry"];
    export function apply({ workspaceRegistry: registry }) {
      const create = registry.create.bind(registry);
      registry.create = async (path) => path.endsWith("other")
        ? Object.assign(await create(path), { attachSession: () => Promise.reject(new Error("ledger trouble")) })
        : create(path);
    }`);
  const actions = [prompt("main"), ["command", `/cd ${rig.other}`], ["workspace"], prompt("after"), ["events"]];
  const [, reply, workspaces, , events] = await dsh(actions, { after: [bash(`touch a ${rig.ws}/a`)] });
  expect(reply).toMatchObject({ kind: "error", text: expect.stringContaining("ledger trouble") });
  expect(rig.requests("after")[0]).toContain("ledger trouble");
  expect([workspaces, rig.places("a"), storedUnder()]).toEqual([[rig.ws], [rig.ws], [projectKey(rig.ws)]]);
  expect((await dsh([["events"]]))[0].slice(0, events.length)).toEqual(events);
});

test("a live move whose answer is lost is still followed", async () => {
  rmSync(`${rig.state}/bin/cdsh`);
  const lossy = `event=$(cat); reply=$(printf %s "$event" | cdsh "$@")
    case $event in *'"event":"relocate"'*) kill -9 $$ ;; *) printf %s "$reply" ;; esac`;
  rig.write(`${rig.state}/bin/cdsh`, `#!/bin/sh\n${lossy.replace("| cdsh", `| ${rig.bin}/cdsh`)}`, 0o755);
  const actions = [prompt("main"), ["command", `/cd ${rig.other}`], ["workspace"], prompt("after")];
  const [, reply, workspaces] = await dsh(actions, { after: [bash("touch a")] });
  expect([reply.kind, workspaces, rig.places("a")]).toEqual(["success", [rig.other], [rig.other]]);
  expect(storedUnder()).toEqual([projectKey(rig.other)]);
});

test("tools called from the code preset's programs follow", async () => {
  const code = `await tools.bash({ command: "cd sub", description: "step" });
    await tools.write({ file_path: "a", content: "x" });`;
  await dsh([prompt("main")], { main: [tool("run_code", { code, description: "step" })] }, { preset: "code" });
  expect(rig.places("a")).toEqual([rig.sub]);
});

test("with internals that are not recognised, the move waits until dsh has stopped", async () => {
  addPlugin(`export const inject = ["sessionPersistence"];
    export function apply({ sessionPersistence: { coordinator } }) {
      coordinator.states = new Proxy(coordinator.states, {
        getPrototypeOf: () => Object.prototype,
        get: (map, name) => (typeof map[name] === "function" ? map[name].bind(map) : map[name]),
      });
    }`);
  const actions = [
    prompt("main"),
    ["command", `/cd ${rig.other}`],
    ["workspace"],
    ["stop"],
    movedTo(rig.other),
    ["until", `! ls -d "$DSH_HOME"/.cdsh-move-*`],
  ];
  const [, reply, workspaces] = await dsh(actions);
  expect(reply.text).toContain("after dsh has stopped");
  expect([workspaces, storedUnder()]).toEqual([[rig.ws], [projectKey(rig.other)]]);
});

test("a conversation that cdsh never saw follows a renamed folder, with its events, title and ratings", async () => {
  rig.ok("init", "dsh", "--remove");
  const refusal = ["shell", cdsh(`relocate ${rig.other} --host dsh --yes`)];
  const title = ["call", ["session.rename", { sessionId: ID, title: "My title" }]];
  const [, , rated, events, refused] = await dsh([title, prompt("main"), ["ratings"], ["events"], refusal], {
    main: [subagent("child")],
  });
  expect(refused).toContain("dsh is running");

  const renamed = `${rig.root}/項目 😀`;
  renameSync(rig.ws, renamed);
  expect(rig.ok("relink", rig.ws, "--yes", { cwd: renamed })).toBe(`dsh\t${ID}\t${renamed}`);
  const actions = [
    ["listing"],
    ["workspace"],
    ["events"],
    ["call", ["messageFeedback/list", { args: { request: { sessionId: ID } } }]],
    prompt("main"),
  ];
  const [listing, workspaces, restored, ratings] = await dsh(actions, { main: [bash("touch a")] }, { cwd: rig.root });
  expect(JSON.stringify(listing)).toContain("My title");
  expect(restored.slice(0, events.length)).toEqual(events);
  expect([workspaces, ratings.value.items, rig.places("a")]).toEqual([[renamed], rated, [renamed]]);
  expect(storedUnder()).toEqual([projectKey(renamed), projectKey(renamed)]);
});

test("the minimal preset's own shell is refused where it would disagree with the session", async () => {
  const run = (command) => tool("bash", { command });
  const main = [run("touch a"), outside(`DSH_SESSION_ID=${ID} cdsh cd sub`), run("touch b")];
  await dsh([prompt("main")], { main }, { preset: "minimal" });
  expect(rig.places("a", "b")).toEqual([rig.ws]);
  expect(toolResults()[1]).toContain("cannot follow the session");
});

test("the headless profile works too", async () => {
  await rig.jailed([...DSH, "--profile", "headless", "script:main"], { main: [bash("cd sub"), write("a")] });
  expect(rig.places("a")).toEqual([rig.sub]);
});

test("present gets the session's paths", async () => {
  // This dsh has no such tool, so a plugin gives it one with the later versions' arguments.
  addPlugin(`export const inject = ["tools"];
    export const apply = (context) => context.tools.register({
      name: "present",
      description: "Shows files",
      parameters: { type: "object", properties: { files: { type: "array" } } },
      output: { schema: { type: "string" }, render: (_, text) => [{ type: "text", text }] },
      execute: async ({ files }) => files.map(({ path }) => path).join(" "),
    });`);
  await dsh([prompt("main")], { main: [bash("cd sub"), tool("present", { files: [{ path: "a" }, { path: "/b" }] })] });
  expect(toolResults().at(-1)).toBe(`${rig.sub}/a /b`);
});
