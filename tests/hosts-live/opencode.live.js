import { beforeEach, expect, test } from "bun:test";
import { readFileSync, renameSync, rmSync } from "node:fs";
import { HostRig, LAB, MODEL_URL, outside, tool } from "./rig.js";

const OPENCODE = `${LAB}/opencode-ai/node_modules/opencode-linux-${process.arch}/bin/opencode`;
const bash = (command, workdir) => tool("bash", { command, description: "step", workdir });
const write = (filePath) => tool("write", { filePath, content: "x" });
const count = (text, part) => text.split(part).length - 1;

let rig;
const turn = (steps, { args = [], scripts, ...options } = {}) =>
  rig.jailed([OPENCODE, "run", ...args, "script:main"], { main: steps, ...scripts }, options);

function configure(settings = {}) {
  const scripted = {
    npm: "@ai-sdk/openai-compatible",
    options: { baseURL: `${MODEL_URL}/v1`, apiKey: "dummy" },
    models: { model: {}, "gpt-5": {} },
  };
  rig.writeJson("home/.config/opencode/opencode.json", {
    autoupdate: false,
    share: "disabled",
    model: "scripted/model",
    provider: { scripted },
    ...settings,
  });
}

beforeEach(() => {
  rig = new HostRig();
  for (const feature of ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE"])
    rig.env[`OPENCODE_DISABLE_${feature}`] = "1";
  Object.assign(rig.env, { npm_config_offline: "true", npm_config_fetch_retries: "0" });
  rig.worktree();
  configure();
  rig.ok("init", "opencode");
});

test("commands, workdirs, file tools and searches follow, and the notice is sent once for each change", async () => {
  rig.write("ws/sub/deep/found.txt", "needle\n");
  rig.write("ws/decoy.txt", "needle\n");
  await turn([
    bash("cd sub"),
    bash("touch a"),
    bash("touch b", "deep"),
    bash("touch c", rig.ws),
    tool("glob", { pattern: "**/*.txt" }),
    tool("read", { filePath: "<<last:([\\w/-]+found\\.txt)>>" }),
    tool("edit", { filePath: "deep/found.txt", oldString: "needle", newString: "edited" }),
    tool("cd", { path: "-" }),
    write("d"),
  ]);
  expect([..."abcd"].map((name) => rig.foldersWith(name))).toEqual([[rig.sub], [rig.deep], [rig.ws], [rig.ws]]);
  expect(readFileSync(`${rig.deep}/found.txt`, "utf8")).toBe("edited\n");
  const last = rig.requests().at(-1);
  expect(last).not.toContain("decoy");
  expect([count(last, "have not moved from the workspace"), count(last, "no longer apply")]).toEqual([1, 1]);
  const { messages, tools } = JSON.parse(last);
  const replayed = messages
    .flatMap(({ tool_calls = [] }) => tool_calls)
    .map((call) => JSON.parse(call.function.arguments));
  expect(replayed[1]).toEqual({ command: "touch a", description: "step" });
  expect(tools.find((each) => each.function.name === "cd").function.parameters.required ?? []).toEqual([]);
});

test("patches follow, under a guard that also binds commands", async () => {
  const patch = (path) =>
    tool("apply_patch", { patchText: `*** Begin Patch\n*** Add File: ${path}\n+x\n*** End Patch` });
  const guard = 'cdsh guard set --write deep --session "$(cdsh session list | cut -f1)"';
  await turn([bash("cd sub"), outside(guard), patch("a"), bash("touch b"), bash("cd deep"), patch("c")], {
    args: ["-m", "scripted/gpt-5"],
  });
  expect([..."abc"].map((name) => rig.foldersWith(name))).toEqual([[], [], [rig.deep]]);
  expect(rig.requests().at(-1)).toContain("the guard does not allow writing");
});

test("a cd does not widen what OpenCode permits", async () => {
  await turn([tool("cd", { path: rig.other }), bash("touch a")]);
  expect(rig.sessions()).toMatchObject([{ directory: rig.other }]);
  expect(rig.foldersWith("a")).toEqual([]);
  configure({ permission: { external_directory: "allow" } });
  await turn([bash("touch a")], { args: ["-c"] });
  expect(rig.foldersWith("a")).toEqual([rig.other]);
});

test("a subagent starts from a snapshot, is told so, and its record ends with it", async () => {
  const task = tool("task", { description: "step", prompt: "script:child", subagent_type: "general" });
  await turn([bash("cd sub"), task, write("c")], {
    scripts: { child: [write("a"), bash("cd deep"), bash("touch b")] },
  });
  expect([..."abc"].map((name) => rig.foldersWith(name))).toEqual([[rig.sub], [rig.deep], [rig.sub]]);
  expect(rig.requests("child")[0]).toContain("have not moved from the workspace");
  expect(rig.sessions().map(({ directory }) => directory)).toEqual([rig.sub]);
});

test("/cd moves the conversation once OpenCode has exited", async () => {
  rig.git("init", "-q", { cwd: rig.other });
  rig.git("commit", "-q", "--allow-empty", "-m", "other", { cwd: rig.other });
  await turn([bash("echo remember-me")]);
  const script = `"$0" run -c --command cd "$1" && until cdsh session list --json | grep -q '"relocation": null'; do sleep 0.2; done`;
  await rig.jailed(["/bin/sh", "-c", script, OPENCODE, rig.other], {});
  expect(rig.sessions()).toMatchObject([{ workspace: rig.other, override: null }]);
  await turn([bash("touch a")], { args: ["-c"], cwd: rig.other });
  expect(rig.requests()[0]).toContain("remember-me");
  expect(rig.foldersWith("a")).toEqual([rig.other]);
});

test("a stored conversation moves to a plain folder, and is relinked after a rename", async () => {
  await turn([bash("echo remember-me")]);
  const [{ session }] = rig.sessions();
  rig.ok("session", "close", "--session", session);
  rig.ok("relocate", rig.other, "--host", "opencode", "--session", session, "--yes");
  const renamed = `${rig.root}/renamed`;
  renameSync(rig.other, renamed);
  expect(rig.ok("relocate", renamed, "--relink", rig.other, "--yes")).toContain(session);
  await turn([write("a")], { args: ["-c"], cwd: renamed });
  expect(rig.requests()[0]).toContain("remember-me");
  expect(rig.foldersWith("a")).toEqual([renamed]);
});

test("the user's own shell command follows, and so does OpenCode's own move", async () => {
  const post = (path, body) =>
    `curl -sS --fail-with-body -H 'content-type: application/json' http://127.0.0.1:4096/${path} -d "${JSON.stringify(body).replaceAll('"', '\\"')}"`;
  const shell = (command) => post("session/$id/shell", { agent: "build", command });
  const move = post("experimental/control-plane/move-session", {
    sessionID: "$id",
    destination: { directory: `${rig.root}/tree` },
  });
  await turn([bash("cd sub")]);
  const script = `id=$1; "$0" serve --port 4096 > "$HOME/log" & until grep -q listening "$HOME/log"; do sleep 0.2; done; ${shell("touch a")} && ${move} && ${shell("touch b")}`;
  await rig.jailed(["/bin/sh", "-c", script, OPENCODE, rig.sessions()[0].session], {});
  expect([rig.foldersWith("a"), rig.foldersWith("b")]).toEqual([[rig.sub], [`${rig.root}/tree`]]);
  expect(rig.sessions()).toMatchObject([{ workspace: `${rig.root}/tree` }]);
});

test("with cdsh gone, OpenCode still answers and its tools say why they fail", async () => {
  rmSync(`${rig.state}/bin`, { recursive: true });
  await turn([bash("touch a")]);
  expect(rig.requests().at(-1)).toContain("cdsh could not be run");
  expect(rig.foldersWith("a")).toEqual([]);
});
