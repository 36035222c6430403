import { describe, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { extraProgram, PWSH_VARIABLES } from "../../support/extras.js";
import { expectRefusal } from "../../support/scratch.js";
import { pictureOf, Unsaved } from "../../support/undo.js";

const RESET = "git reset --hard";

/** For each shell: commands that change files in ~/Documents, ones that must run, and ones that must be refused. */
const SHELLS = {
  bash: {
    changes: [
      "rm ~/Documents/**/*.txt",
      "rm -rf ~/Documents/**",
      "rm -r ~/Documents\nfi",
      'old=(~/Documents/t.txt); old+=(~/Documents/s*); rm -r "${old[@]}"',
      'names=(t.txt sub); for i in "${!names[@]}"; do path=~/Documents/${names[$i]}; rm -r "$path"; done',
      "shopt -s extglob\nrm -r ~/Documents/!(keep|*.md)",
      "shopt -s extglob\nrm -r ~/@(Documents|Downloads)",
      "for f in ~/*; do case $f in */Doc*) rm -r $f;; esac; done",
      'old=(~/Documents/*); rm -r "${old[@]:1}"',
      "rm ~/Documents/sub/* ~/Documents/*; rmdir ~/Documents/sub ~/Documents",
      'p=~/Documents; [ -n "$OLD" ] && p=$p/sub; rm -r "$p"',
      `bash -c 'old=(~/Documents); rm -r "\${old[@]}"'`,
      'p=Music; true && p=Documents; q=a; true && q=t.txt; r=~/$p/$q; rm "$r"',
      "c=ls; true && c=rm; $c ~/Documents/t.txt",
      "d=~/Music; true && d=~/Documents; cd $d; rm t.txt",
      `p=Music; true && p=Documents; Z=$p sh -c 'rm -r ~/$Z'`,
      'p=Music; true && p=Documents; sh <<< "rm -r ~/$p"',
      'p=~; p+=/Documents; rm -r "$p"',
    ],
    harmless: [
      'for f in .[!.]*; do [ "$f" = .git ] && continue; rm -rf "$f"; done',
      'all=(.[!.]*); for f in "${all[@]}"; do name=${f#.}; [[ $name == git ]] || rm -rf "$f"; done',
      'for f in ~/*; do if [[ $f == *.tmp ]]; then rm "$f"; fi; done',
      "shopt -s dotglob extglob\nrm -rf !(.git|[a-z]*)",
      'all=(~/*); rmdir "${all[9]}" 2>/dev/null; true',
      "d=(.git sub); unset 'd[0]'; rm -rf \"${d[@]}\"",
      'd=(sub); [ -n "$ALL" ] && d+=(.git); rm -rf "${d[@]}"',
      'd=""; [ -d none ] && d=none; [ -n "$d" ] && rm -rf ~/"$d"; true',
      "rmdir .git ../*/ 2>/dev/null; true",
      'for f in ~/* ../*; do [ -f "$f" ] && rm -f "$f"; done; true',
      'for d in "${UNSET[@]}"; do rm -rf "$HOME/$d"; done',
    ],
    refused: [
      "rm -rf ~/**",
      "rm -rf ~/\nfi",
      'doomed=(sub ~); rm -rf "${doomed[@]}"',
      'doomed=(sub .git); for d in "${doomed[@]}"; do [ -d "$d" ] && rm -rf "$d"; done',
      'for f in ~/*; do [ -e "$f" ] || continue; rm -rf "$f"; done',
      'dirs=(sub .); for i in "${!dirs[@]}"; do git -C "${dirs[$i]}" reset --hard; done',
      'for d in .git; do [ -n "$d" ] && rm -rf "$d"; done',
    ],
  },
  zsh: {
    changes: [
      "rm ~/Documents/**/*.txt",
      "perl -pi -e s/old/new/ ~/Documents/**/*.txt",
      "rm -f ~/Documents/*.txt(N)",
      "rm ~/Documents/*(.)",
      "D=~/Documents; for f in $D/**/*.txt(N); do rm $f; done",
      "if [[ -d ~/Documents ]] { rm -r ~/Documents }; true",
      "files=(~/Documents/*.txt(N)); rm $files",
      "rm ~/Documents/*.(txt|md)",
      "d=(Documents Notes); rm -r ~/$d[1]",
      "for f (~/Documents/t.txt ~/Documents/sub) rm -r $f",
    ],
    harmless: ["rm -f ~/*(N.L0)", "rm -f *(DN.L0)"],
    refused: [
      "rm -rf *(D)",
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
      "for name in t.txt sub; rm -r ~/Documents/$name; end",
      "set old Music; set -a old Documents; rm -r ~/$old[2]",
      "set old ~/Documents/t.txt ~/Documents/sub; rm -r $old",
    ],
    harmless: [
      "echo 'Don\\'t run this:\nrm -rf .git\nIt\\'s bad' > doc.md",
      "for d in none; rm -rf ~/$d; end",
      "for d in $unset; rm -rf ~/$d; end",
      "for f in .*; if test $f != .git; rm -rf $f; end; end",
    ],
    refused: [
      'rm -rf "$HOME/$unset"',
      "rm -rf {$HOME}",
      "test -d (pwd); and rm -rf ~/*",
      `begin; ${RESET}; end`,
      "for d in sub .; git -C $d reset --hard; end",
    ],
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
      "Remove-Item (Join-Path $HOME Documents) -Recurse",
      '$old = @(\n  "$HOME/Documents/t.txt"\n  "$HOME/Documents/sub"\n)\nRemove-Item $old -Recurse',
      `'t.txt', 'sub' | ForEach-Object { Remove-Item -Recurse "$HOME/Documents/$_" }`,
      '"$HOME/Documents/t.txt" | Remove-Item',
      `$p = "$HOME/Documents"; if ($env:OLD) { $p += '/sub' }; Remove-Item $p -Recurse`,
      'foreach ($f in "t.txt", "sub/u.txt") { Set-Content "$HOME/Documents/$f" new }',
      "[string]$p = $HOME; $p += '/Documents'; Remove-Item $p -Recurse",
      '[IO.File]::Copy("$PWD/.git/HEAD", "$HOME/Documents/t.txt", $true)',
      `foreach ($name in "t.txt", "sub") { $p = Join-Path -Path $HOME -ChildPath Documents $name; del $p -Recurse }`,
      '$old = @(); $old += $HOME + "/Documents"; Remove-Item $old -Recurse',
      "foreach ($f in Get-ChildItem ~/Documents -File) { Remove-Item $f.FullName }",
      "Get-ChildItem ~/Documents | ForEach-Object { Remove-Item $_.FullName -Recurse }",
      '[System.IO.File]::WriteAllText("$HOME/Documents/t.txt", "new")',
      '[IO.File]::Delete([IO.Path]::Combine($HOME, "Documents", "t.txt"))',
    ],
    harmless: [
      "@'\nDon't run:\nrm -rf .git\n'@ | Set-Content doc.md",
      "<#\nRemove-Item -Recurse -Force ~\n#>\n1",
      'foreach ($d in "sub") { Remove-Item -Recurse "$PWD/$d" }',
      '"sub" | ForEach-Object { Remove-Item -Recurse "$PWD/$_" }',
      "Remove-Item .* -Recurse -Force -Exclude .git",
      'Remove-Item "HERE/sub".Replace("HERE", $PWD) -Recurse',
    ],
    refused: [
      "Remove-Item * -Recurse -Force",
      "[IO.Directory]::Delete($HOME, $true)",
      "Remove-Item -Recurse -Force ~/*",
      'Remove-Item "$HOME/$unset/*" -Recurse -Force',
      "if (Test-Path .git) {Remove-Item -Recurse -Force .git}",
      `$out = ${RESET}`,
      `$out = ${RESET} | ForEach-Object { $_ }`,
      `& ${RESET}`,
      "foreach ($d in 'sub', '.') { git -C $d reset --hard }",
    ],
  },
};

const LISTS = {
  bash: {
    removal: 'n=(Notes "My Files"); for x in "${n[@]}"; do rm -r ~/"$x"; done',
    restore: "f=(one two); git restore $f",
  },
  zsh: { removal: 'for x in Notes "My Files"; do rm -r ~/$x; done', restore: "f=(one two); git restore $f on*(.)" },
  fish: { removal: 'for x in Notes "My Files"; rm -r ~/$x; end', restore: "for f in one two; git restore $f; end" },
  pwsh: {
    removal: "foreach ($x in @('Notes', 'My Files')) { Remove-Item -Recurse (Join-Path $HOME $x) }",
    restore: "'one', 'two' | ForEach-Object { git restore $_ }",
  },
};

/** Commands that discard the user's edit of `one`, by a value that is easily misread. */
const DISCARDS = {
  bash: [
    'o=(); [ -n "$S" ] && o+=(--staged); git restore "${o[@]}" one',
    'o=""; [ -n "$S" ] && o+=" --staged"; git restore $o one',
    'f=one; [ -n "$X" ] && f=two; git restore $f',
    "t=(); trap 'git checkout -- \"${t[@]}\"' EXIT; t+=(one)",
    'f=(one); g() { local f=(two); }; g; git restore "${f[@]}"',
  ],
  zsh: ["f=$(git diff --name-only); for x (a) git restore $f", "f=(one *.none(N)); for x (a) git restore $f"],
  fish: [
    "set f (git diff --name-only); git restore $f",
    "set o; set -q S; and set -a o --staged; git restore $o one",
    "set f two two; set f[1] one; git restore $f",
  ],
  pwsh: [
    "$o = @(); if ($env:S) { $o += '--staged' }; git restore $o one",
    "$f = @('one'); if ($env:X) { $f = @('two') }; git restore $f",
    `'o' | % { "$($_)ne" } | % { git restore $_ }`,
    "$f = 'two'; $f = git diff --name-only | % { $_ }; git restore $f",
    "$f = 'two', 'two'; $f[0] = 'one'; git restore $f",
  ],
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

  const lists = LISTS[name];

  withShell("a name with a space, from a list, comes back", () => {
    const box = scene();
    box.write("home/My Files/a", "old\n");
    box.sh(lists.removal);
    expect(existsSync(`${box.home}/My Files`)).toBe(false);
    expect(box.cdsh("undo", "--yes").code).toBe(0);
    expect(box.user("cat ~/'My Files/a'")).toBe("old");
  });

  withShell("git may restore a list of clean files beside the user's edits", () => {
    const box = scene();
    box.user("touch one two; git add one two; git commit -qm clean one two");
    expect(box.sh(lists.restore)).toMatchObject({ code: 0, stderr: "" });
  });

  withShell.each(DISCARDS[name])("%j is stopped", (command) => {
    const box = scene();
    box.user("touch one two; git add one two; git commit -qm clean one two; echo mine > one");
    expectRefusal(box.sh(command), 125, "would discard");
  });

  for (const command of SHELLS[name].harmless ?? [])
    withShell(`${JSON.stringify(command)} runs`, () =>
      expect(scene().sh(command)).toMatchObject({ code: 0, stderr: "" }),
    );

  withShell.each(SHELLS[name].refused)("%j is refused", (command) => {
    expectRefusal(scene().sh(command), 125, command.includes("reset --hard") ? "git reset" : "would delete");
  });
});
