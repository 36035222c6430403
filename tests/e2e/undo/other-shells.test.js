import { describe, expect, test } from "bun:test";
import { extraProgram, PWSH_VARIABLES } from "../../support/extras.js";
import { expectRefusal } from "../../support/scratch.js";
import { pictureOf, Unsaved } from "../../support/undo.js";

const RESET = "git reset --hard";

/** For each shell: commands that change files in ~/Documents, ones that must run, and ones that must be refused. */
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
      "rm -rf .git(N)",
      "rm -rf ${HOME:A}",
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
    harmless: ["echo 'Don\\'t run this:\nrm -rf .git\nIt\\'s bad' > doc.md", "for d in none; rm -rf ~/$d; end"],
    refused: ['rm -rf "$HOME/$unset"', "rm -rf {$HOME}", "test -d (pwd); and rm -rf ~/*", `begin; ${RESET}; end`],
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
      "Remove-Item -r -fo ~/Documents",
      "@'\nIt's new\n'@ | Set-Content -Path:~/Documents/t.txt",
      '$dir = "$($env:HOME)/Documents"; Remove-Item $Dir/t.txt',
      "Get-ChildItem ~/Documents -Recurse -File | Where-Object { $_.Length -gt 0 } | Remove-Item",
    ],
    harmless: [
      "@'\nDon't run:\nrm -rf .git\n'@ | Set-Content doc.md",
      "<#\nRemove-Item -Recurse -Force ~\n#>\n1",
      'foreach ($d in "sub") { Remove-Item -Recurse "$PWD/$d" }',
      '"sub" | ForEach-Object { Remove-Item -Recurse "$PWD/$_" }',
    ],
    refused: [
      "Remove-Item -Recurse -Force ~/*",
      'Remove-Item "$HOME/$unset/*" -Recurse -Force',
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

  for (const command of SHELLS[name].harmless ?? [])
    withShell(`${JSON.stringify(command)} runs`, () =>
      expect(scene().sh(command)).toMatchObject({ code: 0, stderr: "" }),
    );

  withShell.each(SHELLS[name].refused)("%j is refused", (command) => {
    expectRefusal(scene().sh(command), 125, command.includes(RESET) ? "git reset" : "would delete");
  });
});
