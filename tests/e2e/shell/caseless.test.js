import { expect, test } from "bun:test";
import { canMountCaseless, onCaselessDisk } from "../../support/caseless.js";
import { Scratch } from "../../support/scratch.js";

const PROJECT = `mkdir "$TMPDIR/Project" && cd "$TMPDIR/Project" && git init -q && echo unsaved > Notes.md`;

/** Runs a script in a new repository on a disk that ignores letter case. */
function inProject(script) {
  const box = new Scratch();
  return box.call(onCaselessDisk("sh", "-c", `${PROJECT} && { ${script}; }`));
}

test.if(canMountCaseless())("the repository is not deleted under another spelling", () => {
  const { stdout } = inProject("cdsh -c 'rm -rf .GIT'; echo $?; cdsh -c 'rm -rf ../PROJECT'; echo $?; ls -A");
  expect(stdout).toBe("125\n125\n.git\nNotes.md\n");
});

test.if(canMountCaseless())("a file that is deleted under another spelling comes back under its own", () => {
  const { stdout, stderr } = inProject("cdsh -c 'rm notes.MD'; ls; cdsh undo --yes >&2; ls; cat notes.md");
  expect(stdout, stderr).toBe("Notes.md\nunsaved\n");
});

test.if(canMountCaseless())("a session's directory is stored as the disk spells it", () => {
  expect(inProject("mkdir Sub; cdsh -c 'cd sUB'; cdsh pwd").stdout).toEndWith("/Project/Sub\n");
});

test.if(canMountCaseless())("a repository has one pool and one workspace, by whichever spelling it is entered", () => {
  const script = `git -c user.name=t -c user.email=t@example.invalid commit -q --allow-empty -m x
    export HOME=$TMPDIR/home; cdsh --session a worktree a >&2; cd ../pROJECT; cdsh --session b worktree b >&2
    ls ~/worktrees; cdsh --session b status --json | grep '"workspace":'; cdsh worktree list | grep -c missing`;
  const { stdout, stderr } = inProject(script);
  expect(stdout, stderr).toMatch(/^Project\n.*\/Project",\n0\n$/);
});

test.if(canMountCaseless())("a rename that only changes case is undone", () => {
  const script =
    "cdsh -c 'mv Notes.md x && mv x notes.md && echo more >> notes.md'; cdsh undo --yes >&2; ls; cat Notes.md";
  const { stdout, stderr } = inProject(script);
  expect(stdout, stderr).toBe("Notes.md\nunsaved\n");
});

test.if(canMountCaseless())("a file that is replaced under another spelling comes back", () => {
  const { stdout, stderr } = inProject("cdsh -c 'rm Notes.md; echo new > notes.md'; cdsh undo --yes >&2; ls; cat *");
  expect(stdout, stderr).toBe("Notes.md\nunsaved\n");
});

test.if(canMountCaseless())("a forced undo over a file of another spelling can be taken back", () => {
  const script = `cdsh -c 'rm Notes.md'; echo mine > notes.md; cdsh undo --yes --force >said 2>&1; cat notes.md
    cdsh undo "$(sed -n 's/.*cdsh undo \\([0-9]*\\).*/\\1/p' said)" --yes >&2; cat notes.md`;
  const { stdout, stderr } = inProject(script);
  expect(stdout, stderr).toBe("unsaved\nmine\n");
});

test.if(canMountCaseless())("a path's versions are erased under any spelling", () => {
  const script = "cdsh -c 'echo new > Notes.md'; env -u CDSH_SESSION cdsh changes --forget NOTES.MD --yes";
  expect(inProject(script).stderr).toContain("erased 2 versions of Notes.md");
});
