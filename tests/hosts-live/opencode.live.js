import { beforeEach, expect, test } from "bun:test";
import { renameSync, rmSync } from "node:fs";
import * as opencode from "./hosts/opencode.js";
import { HostRig } from "./rig.js";

const { OPENCODE } = opencode;
const { shell: bash, write, cd } = opencode.tools;

let rig;

beforeEach(() => {
  rig = new HostRig(opencode);
});

test("the model sees its calls as it wrote them, and a cd tool that needs no argument", async () => {
  await rig.turn([bash("cd sub"), bash("touch a")]);
  const { messages, tools } = JSON.parse(rig.requests().at(-1));
  const replayed = messages.flatMap(({ tool_calls = [] }) => tool_calls).at(-1);
  expect(JSON.parse(replayed.function.arguments)).toEqual({ command: "touch a", description: "step" });
  expect(tools.find((each) => each.function.name === "cd").function.parameters.required ?? []).toEqual([]);
});

test("a cd does not widen what OpenCode permits", async () => {
  await rig.turn([cd({ path: rig.other }), bash("touch a")]);
  expect(rig.sessions()).toMatchObject([{ directory: rig.other }]);
  expect(rig.foldersWith("a")).toEqual([]);
  opencode.configure(rig, { permission: { external_directory: "allow" } });
  await rig.turn([bash("touch a")], { resume: true });
  expect(rig.foldersWith("a")).toEqual([rig.other]);
});

test("/cd moves the conversation once OpenCode has exited", async () => {
  rig.git("init", "-q", { cwd: rig.other });
  rig.git("commit", "-q", "--allow-empty", "-m", "other", { cwd: rig.other });
  await rig.turn([bash("echo remember-me")]);
  const script = `"$0" run -c --command cd "$1" && until cdsh session list --json | grep -q '"relocation": null'; do sleep 0.2; done`;
  await rig.jailed(["/bin/sh", "-c", script, OPENCODE, rig.other], {});
  expect(rig.sessions()).toMatchObject([{ workspace: rig.other, override: null }]);
  await rig.turn([bash("touch a")], { resume: true, cwd: rig.other });
  expect(rig.requests()[0]).toContain("remember-me");
  expect(rig.foldersWith("a")).toEqual([rig.other]);
});

test("a stored conversation moves to a plain folder, and is relinked after a rename", async () => {
  await rig.turn([bash("echo remember-me")]);
  const [{ session }] = rig.sessions();
  rig.ok("session", "close", "--session", session);
  rig.ok("relocate", rig.other, "--host", "opencode", "--session", session, "--yes");
  const renamed = `${rig.root}/renamed`;
  renameSync(rig.other, renamed);
  expect(rig.ok("relink", rig.other, "--yes", { cwd: renamed })).toContain(session);
  await rig.turn([write("a")], { resume: true, cwd: renamed });
  expect(rig.requests()[0]).toContain("remember-me");
  expect(rig.foldersWith("a")).toEqual([renamed]);
});

test("the user's own shell command follows, and so does OpenCode's own move", async () => {
  rig.worktree();
  const post = (path, body) =>
    `curl -sS --fail-with-body -H 'content-type: application/json' http://127.0.0.1:4096/${path} -d "${JSON.stringify(body).replaceAll('"', '\\"')}"`;
  const shell = (command) => post("session/$id/shell", { agent: "build", command });
  const move = post("experimental/control-plane/move-session", {
    sessionID: "$id",
    destination: { directory: `${rig.root}/tree` },
  });
  await rig.turn([bash("cd sub")]);
  const script = `id=$1; "$0" serve --port 4096 > "$HOME/log" & until grep -q listening "$HOME/log"; do sleep 0.2; done; ${shell("touch a")} && ${move} && ${shell("touch b")}`;
  await rig.jailed(["/bin/sh", "-c", script, OPENCODE, rig.sessions()[0].session], {});
  expect([rig.foldersWith("a"), rig.foldersWith("b")]).toEqual([[rig.sub], [`${rig.root}/tree`]]);
  expect(rig.sessions()).toMatchObject([{ workspace: `${rig.root}/tree` }]);
});

test("with cdsh gone, OpenCode still answers and its tools say why they fail", async () => {
  rmSync(`${rig.state}/bin`, { recursive: true });
  await rig.turn([bash("touch a")]);
  expect(rig.requests().at(-1)).toContain("cdsh could not be run");
  expect(rig.foldersWith("a")).toEqual([]);
});
