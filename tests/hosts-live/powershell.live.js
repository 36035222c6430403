// The hosts whose PowerShell tool runs on Linux.
import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { extraProgram, PWSH_VARIABLES } from "../support/extras.js";
import * as claude from "./hosts/claude.js";
import * as dsh from "./hosts/dsh.js";
import { tool } from "./lab.js";
import { HostRig } from "./rig.js";

function rigFor(host, settings) {
  const rig = new HostRig(host, { settings });
  const pwsh = extraProgram("pwsh");
  Object.assign(rig.env, PWSH_VARIABLES, { PATH: `${rig.env.PATH}:${dirname(pwsh)}` });
  // Its first start makes folders in the home, which a sandbox does not allow.
  rig.call([pwsh, "-NoProfile", "-Command", "1"]);
  return rig;
}

function runDsh(rig, main) {
  const patches = `${rig.env.DSH_HOME}/cordis.patch.yml`;
  const switches = ["bash-sandbox", "tool-bash", "pwsh-sandbox", "tool-pwsh"].map(
    (id) => `- id: ${id}\n  disabled: ${id.includes("bash")}\n`,
  );
  rig.write(patches, rig.text(patches) + switches.join(""));
  return rig.jailed([...dsh.DSH, "--profile", "headless", "script:main"], { main });
}

function runClaude(rig, main) {
  return rig.turn(main, {
    args: ["--allowedTools", "PowerShell,mcp__cdsh__cd"],
    env: { CLAUDE_CODE_USE_POWERSHELL_TOOL: "1" },
  });
}

test.each([
  ["dsh", dsh, "pwsh", runDsh],
  ["Claude Code", claude, "PowerShell", runClaude],
])("in %s a lone Set-Location moves the session, and a deletion can be undone", async (_, host, name, run) => {
  const rig = rigFor(host);
  const notes = rig.write("ws/sub/notes.md", "unsaved\n");
  const commands = ["Set-Location sub", "New-Item a", "cd deep", "New-Item b", "cd -", "Remove-Item notes.md"];
  await run(
    rig,
    commands.map((command) => tool(name, { command, description: "step" })),
  );
  rig.expectPlaces({ a: rig.sub, b: rig.deep });
  expect(existsSync(notes)).toBe(false);
  rig.ok("undo", "--yes");
  expect(rig.text(notes)).toBe("unsaved\n");
});

test("Claude Code's deny rules still see a command that cdsh has sent elsewhere", async () => {
  const rig = rigFor(claude, { permissions: { deny: ["PowerShell(Remove-Item *)"] } });
  const notes = rig.write("ws/sub/notes.md", "unsaved\n");
  const steps = ["Remove-Item notes.md", "New-Item a"].map((command) => tool("PowerShell", { command }));
  await runClaude(rig, [claude.tools.cd({ path: "sub" }), ...steps]);
  rig.expectPlaces({ a: rig.sub });
  expect(existsSync(notes)).toBe(true);
});

test.each([
  ["dsh", dsh, "pwsh", runDsh],
  ["Claude Code", claude, "PowerShell", runClaude],
])("in %s a command gets its directory's environment, and no transcript holds it", async (_, host, name, run) => {
  const rig = rigFor(host, host === claude ? { permissions: { deny: ["PowerShell(Remove-Item *)"] } } : undefined);
  const envrc = rig.write("ws/sub/.envrc", "export DB=hush-$((6*7))");
  rig.call(["direnv", "allow", envrc]);
  const commands = ["cd sub", "Set-Content size $env:DB.Length", ...(host === claude ? ["Remove-Item .envrc"] : [])];
  await run(
    rig,
    commands.map((command) => tool(name, { command, description: "step" })),
  );
  expect([rig.text("ws/sub/size"), existsSync(envrc)]).toEqual(["7\n", true]);
  expect(rig.call(["grep", "-rlF", "--exclude-dir=cdsh", "hush-42", rig.home, rig.model]).stdout).toBe("");
});
