import { beforeEach, expect, test } from "bun:test";
import { readdirSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import * as pi from "./hosts/pi.js";
import { outside } from "./lab.js";
import { HostRig, ONLY_SESSION } from "./rig.js";

const { shell: bash, write, cd } = pi.tools;

let rig;
const storedUnder = () =>
  readdirSync(`${rig.home}/.pi/agent/sessions`, { recursive: true }).filter((path) => path.endsWith(".jsonl"));

beforeEach(() => {
  rig = new HostRig(pi);
});

test("paths that pi would read differently are re-based, and doctor sees the calls", async () => {
  const odd = rig.mkdir("ws/no\u00a0break");
  await rig.turn([bash("cd sub"), write("@types/a"), cd({ path: odd }), write("b")]);
  rig.expectPlaces({ a: `${rig.sub}/@types`, b: odd });
  expect(rig.ok("doctor")).toMatch(/pi +wired up; hook last called \d.*shell last called \d/);
});

test("/cd moves the open conversation with no model turn, and a bare one shows the status", async () => {
  rig.write("other/AGENTS.md", "instructions of the other project");
  const output = await rig.turn([bash("touch a"), write("b")], {
    prompts: ["script:first", `/cd ${rig.other}`, "/cd", "script:main"],
    scripts: { first: [bash("echo remember-me")] },
  });
  expect(output).toContain(`workspace  ${rig.other}`);
  expect([rig.requests("first").length, rig.requests().length]).toEqual([2, 3]);
  expect(rig.requests()[0]).toContain("remember-me");
  expect(rig.requests()[0]).toContain("instructions of the other project");
  expect([rig.foldersWith("a"), rig.foldersWith("b")]).toEqual([[rig.other], [rig.other]]);
  expect(storedUnder()).toEqual([expect.stringMatching(/-other--\//)]);
});

test("a confirmed switch happens at the turn's end, and an unconfirmed one waits", async () => {
  rig.write("home/.config/cdsh/config.toml", 'consent = "agent"');
  await rig.turn([cd({ path: rig.other, workspace: true })]);
  expect(rig.sessions()).toMatchObject([{ workspace: rig.ws, relocation: { state: "awaiting-user" } }]);
  await rig.turn([cd({ path: rig.other, workspace: true, confirmed: true })], { resume: true });
  expect(rig.sessions()).toMatchObject([{ workspace: rig.other, override: null, relocation: null }]);
  await rig.turn([bash("touch a")], { resume: true, cwd: rig.other });
  expect(rig.requests()[0]).toContain("is agreed and queued");
  expect(rig.foldersWith("a")).toEqual([rig.other]);
});

test("a switch that another extension cancels is rolled back", async () => {
  rig.write(
    "home/.pi/agent/extensions/veto.js",
    'export default (pi) => pi.on("session_before_switch", () => ({ cancel: true }));',
  );
  await rig.turn([], { prompts: ["script:first", `/cd ${rig.other}`, "script:main"] });
  expect(rig.sessions()).toMatchObject([
    { workspace: rig.ws, relocation: { state: "failed", error: expect.stringContaining("cancelled") } },
  ]);
  expect(storedUnder()).toEqual([expect.stringMatching(/-ws--\//)]);
  await rig.turn([], { resume: true });
  expect(rig.requests()[0]).toContain("script:first");
});

test("a stored conversation is refused while pi runs, moves afterwards, and is relinked after a rename", async () => {
  const move = `cdsh relocate ${rig.other} --yes ${ONLY_SESSION}`;
  await rig.turn([bash("echo remember-me"), outside(`${move} 2> refusal`)]);
  expect(readFileSync(`${rig.ws}/refusal`, "utf8")).toContain("middle of a turn");
  const [{ session }] = rig.sessions();
  rig.ok("session", "close", "--session", session);
  rig.ok("relocate", rig.other, "--host", "pi", "--session", session, "--yes");
  const renamed = `${rig.root}/renamed`;
  renameSync(rig.other, renamed);
  expect(rig.ok("relink", rig.other, "--yes", { cwd: renamed })).toContain(session);
  await rig.turn([bash("touch a")], { resume: true, cwd: renamed });
  expect(rig.requests()[0]).toContain("remember-me");
  expect(rig.foldersWith("a")).toEqual([renamed]);
});

test("with cdsh gone, pi still answers and its tools say why they fail", async () => {
  rmSync(`${rig.state}/bin/cdsh`);
  symlinkSync("/gone", `${rig.state}/bin/cdsh`);
  await rig.turn([write("a")]);
  expect(rig.requests().at(-1)).toContain("cdsh could not be run");
  expect(rig.foldersWith("a")).toEqual([]);
});

test("with a project's own shell, commands still follow a cd and are held by the guard", async () => {
  rig.writeJson("ws/.pi/settings.json", { shellPath: "/bin/bash" });
  rig.writeJson("home/.pi/agent/trust.json", { [rig.ws]: true });
  const guard = outside(`cdsh guard set --write ${rig.sub} ${ONLY_SESSION}`);
  await rig.turn([bash("cd sub"), bash("touch a"), guard, bash("touch b ../escaped")]);
  expect(rig.results()[0]).toContain("cdsh-at");
  rig.expectPlaces({ a: rig.sub, b: rig.sub, escaped: null });
});
