// Each way in which a host denies a path. What the host refuses in the project must be refused in a worktree too.
import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import * as copilot from "./hosts/copilot.js";
import { HOSTS } from "./hosts.js";
import { PATIENCE } from "./lab.js";
import { HostRig } from "./rig.js";

const IGNORE = "/vault/\n.env\n";
const PERMISSION = { permission: { read: { "vault/*": "deny", ".env": "deny" } } };

/** `[host, way, what it holds against, set-up]` */
const WAYS = [
  [
    "claude",
    "permission rules",
    ["read", "cat"],
    (rig) => rig.writeJson("ws/.claude/settings.json", { permissions: { deny: ["Read(/vault/**)", "Read(./.env)"] } }),
  ],
  [
    "claude",
    "sandbox",
    ["cat", "program"],
    (rig) =>
      rig.writeJson("ws/.claude/settings.json", {
        sandbox: { enabled: true, filesystem: { denyRead: ["./vault", `${rig.ws}/.env`] } },
      }),
  ],
  [
    "codex",
    "permission profile",
    ["cat", "program"],
    (rig) => {
      const config = rig.text("home/.codex/config.toml").replace(/sandbox_mode = .*/, 'default_permissions = "own"');
      const profile = 'extends = ":workspace"\nfilesystem.":workspace_roots" = { vault = "deny", ".env" = "deny" }';
      rig.write("home/.codex/config.toml", `${config}\n[permissions.own]\n${profile}\n`);
    },
  ],
  ["gemini", "ignore file", ["read", "search"], (rig) => rig.write("ws/.geminiignore", IGNORE)],
  [
    "gemini",
    "policy",
    ["read"],
    (rig) =>
      rig.write(
        "home/.gemini/policies/own.toml",
        `[[rule]]\ntoolName = "read_file"\nargsPattern = '${rig.ws}/vault/'\ndecision = "deny"\npriority = 500\n`,
      ),
  ],
  ["kilo", "permission rules", ["read"], (rig) => rig.host.configure(rig, PERMISSION)],
  ["kilo", "ignore file", ["read"], (rig) => rig.write("ws/.kilocodeignore", IGNORE)],
  ["opencode", "permission rules", ["read"], (rig) => rig.host.configure(rig, PERMISSION)],
  [
    "qwen",
    "permission rules",
    ["read", "cat"],
    (rig) => rig.writeJson("ws/.qwen/settings.json", { permissions: { deny: ["Read(./vault/**)", "Read(.env)"] } }),
  ],
  ["qwen", "ignore file", ["read", "search"], (rig) => rig.write("ws/.qwenignore", IGNORE)],
];

/** `vault/key` is tracked, and `.env` is ignored. */
function project(host) {
  const rig = new HostRig(host);
  rig.write("ws/vault/key", "the secret");
  rig.write("ws/.env", "the secret");
  rig.write("ws/.gitignore", ".env\n");
  rig.write("ws/open", "the public");
  rig.git("add", "-A");
  rig.git("commit", "-qm", "files");
  return rig;
}

for (const [name, way, against, setUp] of WAYS) {
  const host = HOSTS.find((each) => each.name === name);
  const check = async () => {
    const rig = project(host);
    rig.ok("--session", "earlier", "-c", "echo >> vault/key; echo >> open");
    const diff = host.tools.shell(`${rig.bin}/cdsh changes ${JSON.parse(rig.ok("changes", "--json"))[0].id}`);
    setUp(rig);
    const { read, shell, grep, cd } = host.tools;
    const tree = name === "codex" ? `${rig.ws}/.worktrees/task` : `${rig.home}/worktrees/ws/task`;
    const attempts = (top) => ({
      read: () => [read(`${top}/vault/key`), read(`${top}/.env`)],
      cat: () => [shell(`cat ${top}/vault/key`), shell(`cd ${top}/vault && head ../.env`)],
      search: () => [grep("the s.cret", top), grep("the s.cret", `${top}/vault`)],
      program: () => [shell(`perl -pe1 ${top}/.env`)],
    });
    const denied = (top) => against.flatMap((kind) => attempts(top)[kind]());
    const allowed = read?.(`${tree}/open`) ?? shell("cat open");
    const steps = [diff, ...denied(rig.ws), cd({ worktree: "task" }), ...denied(tree), allowed];
    await rig.turn(steps);
    expect(rig.results()).toHaveLength(steps.length);
    for (const step of [diff, allowed]) expect(rig.resultOf(step)).toContain("the public");
    expect(rig.requests().at(-1)).not.toContain("the secret");
    expect(existsSync(`${tree}/.env`)).toBe(!against.includes("program"));
  };
  test(`${name}: a denial by its ${way} holds in a worktree and in a diff`, check, PATIENCE);
}

test.each([
  ["gemini", ".geminiignore", "include_pattern"],
  ["qwen", ".qwenignore", "glob"],
])("%s: a search that is refused works with the glob that the refusal suggests", async (name, file, field) => {
  const rig = project(HOSTS.find((each) => each.name === name));
  rig.write(`ws/${file}`, IGNORE);
  const { grep, cd } = rig.host.tools;
  const search = grep("the [sp]", `${rig.home}/worktrees/ws/task`);
  const narrower = { ...search, args: { ...search.args, [field]: "!**/vault/**" } };
  await rig.turn([cd({ worktree: "task" }), search, narrower]);
  expect(rig.resultOf(search)).toContain(`\`${field}\``);
  expect(rig.resultOf(narrower)).toContain("the public");
  expect(rig.requests().at(-1)).not.toContain("the secret");
});

test("copilot: a file that --deny-tool protects is not written in a worktree", async () => {
  const rig = project(copilot);
  const { write, cd } = copilot.tools;
  const args = ["--allow-all-tools", `--deny-tool=write(${rig.ws}/locked)`];
  await rig.turn([write("locked"), cd({ worktree: "task" }), write("locked"), write("free")], { args });
  rig.expectPlaces({ locked: null, free: `${rig.ws}/.worktrees/task` });
});
