import { expect, test } from "bun:test";
import { readdirSync, readFileSync, rmdirSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expectRefusal, onCleanUp, Scratch } from "../../support/scratch.js";

const as = (id) => ({ env: { CDSH_SESSION: id } });

/** The agent's word is then enough for a folder outside its repository. */
function trusting() {
  const scratch = new Scratch();
  scratch.write("home/.config/cdsh/config.toml", 'consent = "agent"');
  return scratch;
}

function state(scratch, options) {
  const { workspace, relocation } = scratch.status(options);
  return [workspace, relocation?.state ?? null];
}

test("an unconfirmed request waits for the user, who approves it", () => {
  const scratch = new Scratch();
  scratch.ok("cd", scratch.other, "--workspace");
  scratch.ok("turn", "end");
  expect(state(scratch)).toEqual([scratch.ws, "awaiting-user"]);
  expectRefusal(scratch.cdsh("relocate"), 1, "--yes");
  scratch.ok("relocate", "--yes");
  expect(scratch.status()).toMatchObject({ workspace: scratch.other, override: null, relocation: null });
  expect(scratch.ok("context")).toBe("");
  // The host still starts its calls in the old workspace.
  expect(scratch.where()).toBe(scratch.other);
});

test("a confirmed request moves at the turn's end, and the agent cannot end the turn", () => {
  const scratch = trusting();
  scratch.ok("turn", "start");
  scratch.ok("-c", `cdsh cd ${scratch.other} --workspace --confirmed`);
  expectRefusal(scratch.sh("cdsh turn end"), 1, "cannot end the turn");
  expect(scratch.ok("context")).toContain("queued");
  scratch.ok("turn", "end");
  expect(state(scratch)).toEqual([scratch.other, null]);
});

test("by default the agent's word reaches only its workspace and its repository's checkouts", () => {
  const scratch = new Scratch();
  const tree = scratch.worktree();
  scratch.git("init", "-q", `${tree}/inner`);
  scratch.git("init", "-q", scratch.other);
  scratch.write("forged/.git", readFileSync(`${tree}/.git`));
  symlinkSync(scratch.home, `${scratch.ws}/link`);
  const answer = (target, options = {}) => {
    scratch.ok("cd", target, "--workspace", "--confirmed", options);
    return scratch.status(options).relocation.state;
  };
  for (const target of [scratch.sub, tree, `${tree}/inner`]) expect(answer(target), target).toBe("queued");
  for (const target of ["home", "other", "forged", "ws/link", "ws/.git/hooks", "."])
    expect(answer(`${scratch.root}/${target}`), target).toBe("awaiting-user");
  scratch.git("init", "-q", scratch.home);
  const inDotfiles = { ...as("two"), cwd: scratch.mkdir("home/notes") };
  expect([scratch.home, scratch.mkdir("home/.ssh")].map((target) => answer(target, inDotfiles))).toEqual([
    "awaiting-user",
    "awaiting-user",
  ]);
});

test("an agent's command is shown the titles of its own project's sessions only", () => {
  const scratch = new Scratch();
  for (const [id, cwd] of [
    ["near", scratch.worktree()],
    ["far", scratch.other],
  ]) {
    const event = { hook_event_name: "UserPromptSubmit", session_id: id, cwd, prompt: `about ${id}` };
    scratch.ok("hook", "claude", { ...as(null), cwd, stdin: JSON.stringify(event) });
  }
  const titles = (text) => text.match(/about \w+/g).sort();
  expect(titles(scratch.ok("session", "list", "--json"))).toEqual(["about far", "about near"]);
  const asked = `cd ${scratch.other} && cdsh session list --json && cdsh status --session far`;
  expect(titles(scratch.ok("-c", asked))).toEqual(["about near"]);
});

test.each([
  ["the default consent", (scratch) => scratch.write("home/.config/cdsh/config.toml", "")],
  ["the consent setting", (scratch) => scratch.write("home/.config/cdsh/config.toml", 'consent = "user"')],
  ["a guard", (scratch) => scratch.ok("guard", "set", "--write", scratch.ws)],
])("%s overrules the agent's word, even one given earlier", (_, tighten) => {
  const scratch = trusting();
  scratch.ok("cd", scratch.other, "--workspace", "--confirmed");
  tighten(scratch);
  scratch.ok("turn", "end");
  expectRefusal(scratch.sh("cdsh relocate --yes"), 1, "not the user's");
  scratch.sh("env -u CDSH_INSIDE cdsh turn end");
  expect(state(scratch)).toEqual([scratch.ws, "awaiting-user"]);
});

test("a guarded command that hides where it runs still cannot approve", () => {
  const scratch = new Scratch();
  scratch.ok("guard", "set", "--write", scratch.ws);
  expectRefusal(scratch.sh(`env -u CDSH_INSIDE cdsh relocate ${scratch.other} --yes`), 1);
  expect(scratch.status()).toMatchObject({ workspace: scratch.ws, guard: { write: [scratch.ws] } });
});

test("approval mid-turn queues, for that target only", () => {
  const scratch = new Scratch();
  scratch.ok("turn", "start");
  scratch.ok("cd", scratch.other, "--workspace");
  expect(scratch.cdsh("relocate", "--yes").stderr).toContain("queued");
  expect(state(scratch)).toEqual([scratch.ws, "queued"]);
  scratch.ok("cd", scratch.sub, "--workspace");
  scratch.ok("turn", "end");
  expect(state(scratch)).toEqual([scratch.ws, "awaiting-user"]);
  scratch.ok("relocate", "--cancel");
  expect(scratch.status()).toMatchObject({ override: scratch.sub, relocation: null });
});

test.each([
  ["is gone", () => {}, "no such directory"],
  ["has become a link", (scratch) => symlinkSync(scratch.home, scratch.other), "has become a link"],
])("a target that %s fails with the reason", (_, replace, reason) => {
  const scratch = trusting();
  scratch.ok("cd", scratch.other, "--workspace", "--confirmed");
  rmdirSync(scratch.other);
  replace(scratch);
  expectRefusal(scratch.cdsh("turn", "end"), 1, reason);
  expect(scratch.status().relocation).toMatchObject({ state: "failed", error: expect.stringContaining(reason) });
  expect(scratch.ok("context")).toContain(reason);
});

test("a turn ends with its process, or after 30 quiet minutes", async () => {
  const scratch = new Scratch();
  const host = Bun.spawn(["sleep", "100"]);
  onCleanUp(() => host.kill());
  scratch.ok("turn", "start", "--pid", String(host.pid));
  expectRefusal(scratch.cdsh("relocate", scratch.other, "--yes"), 1, "middle of a turn");
  host.kill();
  await host.exited;
  scratch.ok("relocate", scratch.other, "--yes");

  scratch.ok("turn", "start");
  const sessions = join(scratch.state, "sessions");
  const undoAfter = (minutes) => {
    const then = new Date(Date.now() - minutes * 60_000);
    utimesSync(join(sessions, readdirSync(sessions)[0], "session.json"), then, then);
    return scratch.cdsh("relocate", "--undo", "--yes").code;
  };
  expect([undoAfter(29), undoAfter(31)]).toEqual([1, 0]);
  expect(state(scratch)).toEqual([scratch.ws, null]);
});

test("aliases go along and hold the move up; forks stay; guards on the workspace are re-rooted", () => {
  const scratch = new Scratch();
  scratch.ok("guard", "set", "--write", ".", "--write", "sub");
  scratch.ok("session", "alias", "step");
  scratch.ok("session", "fork", "fork");
  scratch.ok("turn", "start", as("step"));
  expectRefusal(scratch.cdsh("relocate", scratch.other, "--yes"), 1, "step is in the middle");
  scratch.ok("turn", "end", as("step"));
  expectRefusal(scratch.cdsh("relocate", scratch.home, "--yes"), 1, "overlaps cdsh's state");

  scratch.ok("relocate", scratch.other, "--yes", as("step"));
  const places = ["one", "step", "fork"]
    .map((id) => scratch.status(as(id)))
    .map(({ workspace, guard }) => [workspace, ...guard.write]);
  const moved = [scratch.other, scratch.other, scratch.sub];
  expect(places).toEqual([moved, moved, [scratch.ws, scratch.ws, scratch.sub]]);
});

test("with no session named, it settles what is queued and finds what is waiting", () => {
  const scratch = trusting();
  scratch.ok("cd", scratch.other, "--workspace", "--confirmed");
  scratch.ok("relocate", as(null));
  expect(state(scratch)).toEqual([scratch.other, null]);
  scratch.ok("cd", scratch.sub, "--workspace", as("two"));
  expect(scratch.ok("relocate", "--dry-run", as(null))).toContain("Relocate session two");
  expectRefusal(scratch.cdsh("relocate", "--yes", as(null)), 2, "--session two");
});

test("the plan says only what changes, which with no host is the directory", () => {
  const scratch = new Scratch();
  scratch.ok("session", "open");
  const plan = scratch.ok("relocate", "../other", "--dry-run");
  for (const topic of [scratch.other, "Directory"]) expect(plan).toContain(topic);
  expect(plan).not.toMatch(/Storage|Sandbox|Instructions|Subagents/);
  expect(state(scratch)).toEqual([scratch.ws, null]);
  scratch.ok("cd", scratch.other, "--workspace");
  expect(scratch.ok("relocate", "--dry-run")).toContain("Only the workspace changes");
});

test.each([
  ["PI_SESSION_ID", []],
  ["CODEX_THREAD_ID", ["- Sandbox: Codex's sandbox moves to the new workspace."]],
  ["QWEN_CODE_SESSION_ID", ["- Sandbox: Qwen Code's sandbox moves to the new workspace, if you have turned it on."]],
])("for %s, the plan names no directory that stays, and a sandbox only if the host has one", (variable, lines) => {
  const scratch = new Scratch();
  scratch.ok("cd", scratch.other, "--workspace", { env: { CDSH_SESSION: null, [variable]: "talk" } });
  const plan = scratch.ok("relocate", "--dry-run", "--session", "talk");
  expect(plan).toContain("loads those of the new workspace");
  expect(plan.split("\n").filter((line) => /Directory|Sandbox/.test(line))).toEqual(lines);
});

test.each([
  [["relocate", "missing", "--yes"], 1, "no such directory"],
  [["relocate", "", "--yes"], 2, "empty"],
  [["relocate", "--yes"], 1, "no relocation of one is waiting"],
  [["relocate", "--undo", "--yes"], 1, "nothing to undo"],
  [["relocate", "sub", "--undo"], 2, "mutually exclusive"],
  [["relocate", "sub", "--host", "emacs"], 2, "emacs"],
  [["relocate", "sub", "--session", "unknown", "--yes"], 1, "no session unknown"],
  [["turn", "start", "--pid", "x"], 2, "process id"],
  [["turn", "start", "--pid", "99999999"], 1, "no process"],
])("%j is refused", (args, code, reason) => {
  const scratch = new Scratch();
  scratch.ok("session", "open");
  expectRefusal(scratch.cdsh(...args), code, reason);
});
