import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { extraProgram, PWSH_VARIABLES } from "../../support/extras.js";
import { Scratch } from "../../support/scratch.js";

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
