import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { extraProgram, PWSH_VARIABLES } from "../../support/extras.js";
import { Scratch } from "../../support/scratch.js";

test.if(Bun.which("zsh") !== null).each(["last", "always"])("zsh's other ways to cd move the session: %s", (mode) => {
  const box = new Scratch();
  Object.assign(box.env, { CDSH_SHELL: "zsh", CDSH_FOLLOW: mode });
  const cds = ["chdir sub", "true && noglob cd deep", "builtin chdir ..", "chdir -"];
  expect(cds.map((each) => box.sh(each).stderr)).toEqual(
    [box.sub, box.deep, box.sub, box.deep].map((place) => `cdsh: now in ${place}\n`),
  );
  expect(box.sh("chdir ..", { env: { CDSH_SHELL: "bash" } }).code).toBe(127);
  expect(box.sh("{ cd .. }").stderr).toContain("the session stays");
  expect(box.where()).toBe(box.deep);
});

describe.each([
  ["fish", "cd", "for f in notes.md; rm $f; end"],
  ["pwsh", "Set-Location -LiteralPath", "Get-Item notes.md | Remove-Item"],
])("%s", (name, cd, removal) => {
  const shell = extraProgram(name);
  const scene = () => {
    const box = new Scratch();
    Object.assign(box.env, PWSH_VARIABLES, { CDSH_SHELL: shell });
    return box;
  };

  test.if(shell !== null)("only a lone cd moves the session, and any other command runs as it is", () => {
    const box = scene();
    expect(box.sh("touch made; cd sub")).toMatchObject({
      code: 0,
      stderr: expect.stringContaining(`stays in ${box.ws}`),
    });
    const odd = box.mkdir("ws/a b");
    expect(box.sh(`${cd} 'a b'`)).toMatchObject({ code: 0, stderr: `cdsh: now in ${odd}\n` });
    box.ok("-c", "touch there");
    expect([existsSync(`${box.ws}/made`), existsSync(`${odd}/there`)]).toEqual([true, true]);
    expect([box.sh("cd missing").code, box.ok("pwd")]).toEqual([1, odd]);
    expect([box.sh("cd -").code, box.ok("pwd")]).toEqual([0, box.ws]);
    expect([box.sh("cd").code, box.ok("pwd")]).toEqual([0, box.home]);
  });

  test.if(shell !== null)("a lone cd leads where the shell itself goes", () => {
    const box = scene();
    box.mkdir("ws/it's a");
    const cds = name === "fish" ? ["cd it\\'s\\ a", "..", "sub/"] : ["cd 'it''s a'", "cd..", "cd 'sub\\deep'"];
    const shown = name === "fish" ? "pwd" : "$PWD.Path";
    const real = box.call([shell, "-c", cds.map((each) => `${each}; ${shown}`).join("\n")]).stdout;
    expect(cds.map((each) => `${box.ok("-c", each)}${box.ok("pwd")}\n`).join("")).toBe(real);
  });

  test.if(shell !== null)("what a command deletes can be undone", () => {
    const box = scene();
    box.worktree();
    const notes = box.write("ws/notes.md", "unsaved\n");
    box.ok("-c", removal);
    expect(existsSync(notes)).toBe(false);
    box.ok("undo", "--yes");
    expect(readFileSync(notes, "utf8")).toBe("unsaved\n");
  });
});
