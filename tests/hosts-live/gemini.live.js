import { beforeEach, expect, test } from "bun:test";
import { readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as gemini from "./hosts/gemini.js";
import { outside, waitFor } from "./lab.js";
import { HostRig, ONLY_SESSION } from "./rig.js";
import { User } from "./user.js";

const { commandLine } = gemini;
const { shell, write } = gemini.tools;

let rig;

beforeEach(() => {
  rig = new HostRig(gemini);
});

const resumed = (resume, cwd) => ({ resume, cwd });
const conversation = () => rig.requests().at(-1);

test("after a cd, policies still deny, allow without a prompt, and get nothing approved for them", async () => {
  const rule = (prefix, decision) =>
    `[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "${prefix}"\ndecision = "${decision}"\npriority = 100\n`;
  rig.write("home/.gemini/policies/own.toml", rule("touch", "deny") + rule("mkdir", "allow") + rule("cd", "allow"));
  const attempts = [shell("touch denied"), shell("mkdir denied && touch x"), shell("mkfifo denied"), write("denied")];
  await rig.turn([shell("cd sub"), shell("mkdir allowed"), ...attempts, shell("mkdir last && cd last")], { args: [] });
  expect(rig.foldersWith("allowed")).toEqual([rig.sub]);
  expect(rig.foldersWith("denied")).toEqual([]);
  for (const result of rig.results().slice(2, 5)) expect(result).toContain("denied by policy");
  expect(rig.sessions()[0].directory).toBe(join(rig.sub, "last"));
});

test("outside the workspace every tool stops until a cd, unless the directory is included", async () => {
  await rig.turn([shell("cd ../other"), shell("touch lost"), write("lost"), shell("cd ../ws/sub"), shell("touch a")]);
  expect(rig.results()[0]).toContain(`/directory add ${rig.other}`);
  for (const result of rig.results().slice(1, 3)) expect(result).toContain("not in workspace");
  rig.expectPlaces({ lost: null, a: rig.sub });

  const args = ["--yolo", "--include-directories", rig.other];
  await rig.turn([shell("cd ../other"), shell("touch b"), write("c")], { args });
  rig.expectPlaces({ b: rig.other, c: rig.other });
});

test("started without `cdsh run`, a guarded session's commands are refused and its file tools are held", async () => {
  const guard = outside(`cdsh guard set --write ${rig.sub} ${ONLY_SESSION}`);
  await rig.turn([guard, shell("touch denied"), write("sub/%2e%2e/denied"), write("sub/a")], { launcher: [] });
  expect(rig.results()[0]).toContain("a guard, which cannot be enforced");
  expect(rig.results()[1]).toContain("the guard does not allow");
  rig.expectPlaces({ denied: null, a: rig.sub });
});

test("a conversation that the user has named is guarded from its first command", async () => {
  rig.ok("guard", "set", "--session", "review", "--write", "sub");
  const launcher = ["cdsh", "run", "--session", "review", "--"];
  await rig.turn([shell("touch denied"), write("denied"), shell("cd sub"), shell("touch a")], { launcher });
  expect([...rig.foldersWith("denied"), ...rig.foldersWith("a")]).toEqual([rig.sub]);
  expect(rig.sessions().map(({ session }) => session)).toEqual(["review"]);
});

test("a stored conversation resumes after a move to a directory of the same name, and after a rename", async () => {
  await rig.turn([{ text: "remember the heron" }]);
  const [{ session }] = rig.sessions();
  rig.ok("session", "close", "--session", session);
  const twin = rig.mkdir("other/ws");
  rig.ok("relocate", twin, "--yes", "--host", "gemini", "--session", session);
  await rig.turn([shell("touch a")], resumed(session, twin));
  expect(conversation()).toContain("remember the heron");
  expect(rig.foldersWith("a")).toEqual([twin]);

  const renamed = join(rig.root, "My App_1");
  renameSync(rig.other, renamed);
  rig.ok("relink", rig.other, "--yes", { cwd: renamed });
  await rig.turn([shell("touch b")], resumed("latest", join(renamed, "ws")));
  expect(conversation()).toContain("remember the heron");
  expect(rig.foldersWith("b")).toEqual([join(renamed, "ws")]);
});

test("the user's /cd needs no model, and the conversation moves once Gemini CLI has gone", async () => {
  await rig.turn([
    outside(`cdsh relocate ${rig.other} --yes ${ONLY_SESSION} 2> ${rig.root}/early`),
    { text: "a heron" },
  ]);
  expect(readFileSync(join(rig.root, "early"), "utf8")).toContain("in the middle of a turn");

  // The jail ends with its command, so that waits for the move.
  const wait = `until cdsh session list --json | grep -q '"workspace": *"${rig.other}"'; do sleep 0.1; done`;
  const cd = commandLine({ ...resumed("latest"), prompt: "/cd ../other" });
  const output = await rig.jailed(["/bin/sh", "-c", `"$@"; ${wait}`, "-", ...cd], {});
  expect(output).toContain(`Now in ${rig.other}`);
  expect(rig.requests()).toEqual([]);

  await rig.turn([shell("touch a")], resumed("latest", rig.other));
  expect(conversation()).toContain("a heron");
  expect(rig.foldersWith("a")).toEqual([rig.other]);
});

test("started from its own command, a second Gemini CLI has its own session", async () => {
  const inner = commandLine({ prompt: "script:inner", launcher: [] }).join(" ");
  await rig.turn([shell("cd sub"), shell(inner), shell("touch outer")], {
    scripts: { inner: [shell("cd deep"), shell("touch inner")] },
  });
  expect([...rig.foldersWith("outer"), ...rig.foldersWith("inner")]).toEqual([rig.sub, rig.deep]);
});

test("without its binary, the prompt still goes through and tools say what is missing", async () => {
  rmSync(join(rig.state, "bin/cdsh"));
  await rig.turn([shell("touch a")], { launcher: [] });
  expect(rig.results()[0]).toContain("bin/cdsh: No such file");
  expect(rig.foldersWith("a")).toEqual([]);
});

test("in the tool sandbox a cd sticks, the guard holds, and the user is not asked to open cdsh's state", async () => {
  rig = new HostRig(gemini, { settings: { toolSandboxing: true } });
  await rig.turn([
    shell("cd sub"),
    shell("touch a"),
    outside(`cdsh guard set --write ${rig.deep} ${ONLY_SESSION}`),
    shell("touch denied"),
    shell("cd deep"),
    shell("touch b"),
    shell(`echo > ${rig.other}/denied`),
  ]);
  expect(["a", "denied", "b"].flatMap((name) => rig.foldersWith(name))).toEqual([rig.sub, rig.deep]);
  expect(rig.results().join()).not.toContain(rig.state);
});

test("file tools see into a nested worktree that git ignores, but not what its own ignore file hides", async () => {
  const { read, grep, glob, list } = gemini.tools;
  const tree = `${rig.ws}/.worktrees/fix`;
  rig.git("worktree", "add", "-q", tree);
  rig.write("ws/.gitignore", ".worktrees/\n");
  rig.write(`${tree}/.gitignore`, "secret.txt\n");
  for (const name of ["found.txt", "secret.txt"]) rig.write(`${tree}/${name}`, `needle in ${name}\n`);
  const looks = [read("found.txt"), grep("needle"), glob("**/*.txt"), list(".")];
  await rig.turn([glob("**/found.*"), shell(`cd ${tree}`), ...looks, read("secret.txt")]);
  expect(rig.results()[0]).not.toContain("found.txt");
  for (const look of looks) expect(rig.resultOf(look)).toContain("found.txt");
  expect(rig.resultOf(looks[0])).toContain("needle");
  expect(rig.results().join()).not.toContain("needle in secret");
});

test("in its terminal, a command that the user cancels ends its change, and one sent to the background tells of its move later", async () => {
  const waiting = (name, end) =>
    shell(`touch ${name}; until [ -e ${rig.root}/go ]; do echo ${name} | tr a-z A-Z; sleep 0.5; done; ${end}`);
  const user = new User(rig);
  await user.start({ args: ["--yolo"] });
  await user.begin(waiting("cancelled", "true"));
  await user.see("CANCELLED");
  user.press("Escape");
  await waitFor("its end", () => rig.call(["ls", `${rig.state}/undo/v2/open`]).stdout === "");
  await user.see("Request cancelled");
  rig.write("ws/mine", "the user's\n");

  const lastWords = await user.begin(waiting("background", "cd sub"));
  await user.see("BACKGROUND");
  user.press("C-b");
  await user.finish(lastWords);
  rig.write("go", "");
  await waitFor("the move", () => rig.sessions()[0].directory === rig.sub);
  await user.turn(shell("touch later"));
  expect(JSON.stringify(rig.exchanges().at(-1).request)).toContain("Relative paths");
  const changed = JSON.parse(rig.ok("changes", "--json")).map(({ files }) => files.map(({ path }) => path).join());
  expect(changed).toEqual([`${rig.sub}/later`, `${rig.ws}/background`, `${rig.ws}/cancelled`]);
});
