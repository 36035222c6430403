import { describe, expect, test } from "bun:test";
import { extraProgram, PWSH_VARIABLES } from "../../support/extras.js";
import { expectRefusal } from "../../support/scratch.js";
import { pictureOf, Unsaved } from "../../support/undo.js";

const RESET = "git reset --hard";

/** For each shell: commands that change files in ~/Documents, and ones that must be refused. */
const SHELLS = {
  bash: {
    changes: ["rm ~/Documents/**/*.txt", "rm -rf ~/Documents/**", "rm -r ~/Documents\nfi"],
    refused: ["rm -rf ~/**", "rm -rf ~/\nfi"],
  },
  zsh: {
    changes: [
      "rm ~/Documents/**/*.txt",
      "perl -pi -e s/old/new/ ~/Documents/**/*.txt",
      "rm -f ~/Documents/*.txt(N)",
      "rm ~/Documents/*(.)",
      "D=~/Documents; for f in $D/**/*.txt(N); do rm $f; done",
      "if [[ -d ~/Documents ]] { rm -r ~/Documents }; true",
    ],
    refused: [
      "rm -rf ~/*(N)",
      "files=(*.md(N)); rm -rf ~/",
      "for f (a) rm -rf ~/",
      "ls *.md(N); rm -rf ~/$UNSET",
      `for f (a b) echo $f; ${RESET}`,
    ],
  },
  fish: {
    changes: [
      "rm ~/Documents/**.txt",
      "set d ~/Documents; rm -rf $d",
      "if test -d ~/Documents; rm -r ~/Documents; end",
    ],
    refused: ["test -d (pwd); and rm -rf ~/*", `begin; ${RESET}; end`],
  },
  pwsh: {
    changes: [
      "if (Test-Path ~/Documents) { Remove-Item ~/Documents -Recurse -Force }",
      '(Get-Content ~/Documents/t.txt) -replace "old","new" | Set-Content ~/Documents/t.txt',
      "Remove-Item -Recurse -Force $env:HOME\\Documents",
      "Get-ChildItem ~/Documents |\n  Remove-Item -Recurse",
      '$d = "$HOME/Documents"; del -Recurse $d',
      "Remove-Item -Recurse -Path '~/Documents/*'",
      "Remove-Item ~/Documents/t.txt, ~/Documents/sub/u.txt",
      "Remove-Item ~/Documents -Recurse -Include *.txt",
    ],
    refused: [
      "Remove-Item -Recurse -Force ~/*",
      "if (Test-Path .git) {Remove-Item -Recurse -Force .git}",
      `$out = ${RESET}`,
      `& ${RESET}`,
    ],
  },
};

describe.each(Object.keys(SHELLS))("%s", (name) => {
  const shell = Bun.which(name) ?? extraProgram(name);
  const withShell = test.if(shell !== null);
  const scene = () => {
    const box = new Unsaved();
    Object.assign(box.env, PWSH_VARIABLES, { CDSH_SHELL: shell });
    for (const path of ["Documents/t.txt", "Documents/sub/u.txt", "Music/a", "Notes/a"])
      box.write(`home/${path}`, "old\n");
    return box;
  };

  withShell("files that a command names outside the checkout come back [slow]", () => {
    for (const command of SHELLS[name].changes) {
      const box = scene();
      const before = pictureOf(`${box.home}/Documents`);
      box.sh(command);
      expect(box.user("cat ~/Documents/t.txt ~/Documents/sub/u.txt || true"), command).not.toBe("old\nold");
      expect(box.cdsh("undo", "--yes").code, command).toBe(0);
      expect(pictureOf(`${box.home}/Documents`), command).toEqual(before);
    }
  });

  withShell.each(SHELLS[name].refused)("%j is refused", (command) => {
    expectRefusal(scene().sh(command), 125, command.includes(RESET) ? "git reset" : "would delete");
  });
});
