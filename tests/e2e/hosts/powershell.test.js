import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { extraProgram, PWSH_VARIABLES } from "../../support/extras.js";
import { Driver } from "./drivers.js";

const PWSH = extraProgram("pwsh");

describe.if(PWSH !== null).each([
  ["dsh", "pwsh"],
  ["claude", "PowerShell"],
  ["copilot", "powershell"],
  ["pi", "powershell"],
])("%s", (host, tool) => {
  /** Plays the host's tool. A command that is only a `cd` needs no PowerShell to show where the session is. */
  function play(driver, command, runs = true) {
    const { denied, input } = driver.before(tool, { command });
    if (denied) return denied;
    const options = { cwd: input.workdir ?? driver.root, env: PWSH_VARIABLES };
    if (runs) expect(driver.box.call([PWSH, "-NoProfile", "-Command", input.command], options).stderr).toBe("");
    const value = driver.wire.value?.("");
    const after = driver.send({ kind: "after-tool", tool, input, output: driver.wire.output?.("") ?? "", value });
    return [after.value?.stderr.text, after.notice].join("\n");
  }

  test("a lone Set-Location moves the session, and later commands run there and can be undone", () => {
    const driver = new Driver(host);
    const { box } = driver;
    box.worktree();
    const odd = box.mkdir("ws/it's \u2019 [1]");
    const notes = box.write(`${odd}/notes.md`, "unsaved\n");
    expect(play(driver, `Set-Location -LiteralPath "it's \u2019 [1]"`, false)).toContain(odd);
    expect(play(driver, "Get-Item notes.md | Remove-Item; cd ..")).toContain("the session stays");
    expect([existsSync(notes), driver.user("pwd")]).toEqual([false, odd]);
    driver.user("undo", "--yes");
    expect(readFileSync(notes, "utf8")).toBe("unsaved\n");
  });

  test.if(Bun.which("direnv") !== null)(
    "a command gets its directory's environment, and no value enters its text",
    () => {
      const driver = new Driver(host);
      const { box } = driver;
      box.call(["direnv", "allow", box.write("ws/.envrc", "export GONE=1 DB=main")]);
      box.call(["direnv", "allow", box.write("ws/sub/.envrc", `export DB="it's=\nhush é"`)]);
      Object.assign(box.env, JSON.parse(box.call(["direnv", "export", "json"]).stdout));
      expect(driver.before(tool, { command: "make" }).input.command).toBe("make");
      driver.user("cd", "sub");
      const command = '"[$LASTEXITCODE$name]"; printenv DB GONE';
      const { input } = driver.before(tool, { command });
      expect(input.command).not.toContain("hush");
      const options = { cwd: input.workdir ?? driver.root, env: PWSH_VARIABLES };
      const { stdout, stderr } = box.call([PWSH, "-NoProfile", "-Command", input.command], options);
      expect([stdout, stderr]).toEqual(["[]\nit's=\nhush é\n", ""]);
    },
  );

  test("with the directory gone, only a lone cd runs", () => {
    const driver = new Driver(host);
    driver.user("cd", "sub/deep");
    rmSync(driver.box.deep, { recursive: true });
    expect(play(driver, "New-Item made", false)).toContain(driver.box.deep);
    play(driver, "cd ..", false);
    expect(driver.user("pwd")).toBe(driver.box.sub);
  });
});
