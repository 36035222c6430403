import { beforeEach, describe, expect, test } from "bun:test";
import { existsSync, statSync } from "node:fs";
import { pictureOf, Unsaved, USER } from "../../support/undo.js";

let box;
beforeEach(() => {
  box = new Unsaved().configure();
});

describe.each([
  ["named", () => "rm -rf a b notes .env sub"],
  ["by git", () => "git reset -q --hard; git clean -ffdxq"],
  ["by a program", () => box.program("rm -rf a b notes .env sub/c")],
])("%s", (_, command) => {
  test("odd names, links, modes, empty folders and hard links come back", () => {
    box.user(`cd notes; touch -- $'caf\\xe9' $'two\\nlines' -rf ':(glob)*' ' '; ln -s nowhere dangling; ln -s .. up; ln draft twin
      mkdir locked; echo x > locked/in; chmod 555 locked; head -c 1500000 /dev/urandom > large; chmod 4711 large`);
    if (process.getuid() !== 0) box.user("chmod 755 notes/locked");
    box.expectUndone(command());
    expect(statSync(`${box.ws}/notes/twin`).ino).toBe(statSync(`${box.ws}/notes/draft`).ino);
  });

  test("attributes and index flags change no byte, and a collection loses none", () => {
    box.user(`echo '* text=auto eol=crlf ident' > .gitattributes; git update-index --assume-unchanged b
      git update-index --skip-worktree sub/c; printf 'one\\r\\ntwo\\n$Id$' | tee a b > sub/c`);
    const before = box.picture();
    box.ok("-c", command());
    box.user("git gc -q --prune=now");
    box.ok("undo", "--yes", USER);
    expect(box.picture()).toEqual(before);
  });
});

test("nothing that a repository or a nested one configures is run, and .git is not written", () => {
  const ran = `${box.bin}/${box.program(`touch ${box.root}/ran; cat`, "ran")}`;
  box.user(`git init -q notes/unborn; echo new > notes/unborn/file; git clone -q . sub/nested; echo edit > sub/nested/a
    seq 600 | (mkdir many; cd many; xargs touch); head -c 2M /dev/zero > big
    for at in . notes/unborn sub/nested; do (cd $at; echo '* filter=f diff=f' > .gitattributes; git config filter.f.clean ${ran}
      git config diff.f.textconv ${ran}; git config core.fsmonitor ${ran}; cp ${ran} .git/hooks/post-index-change; touch .git/index.lock); done`);
  const git = box.user("find . -path '*/.git/*' -printf '%p %T@ %s\\n'");
  box.expectUndone(box.program("rm notes/unborn/file a big; echo lost > sub/nested/a"));
  box.ok("-c", "true || git reset --hard || git clean -fdx || git stash drop");
  box.ok("changes", "1");
  expect(box.user("find . -path '*/.git/*' -printf '%p %T@ %s\\n'")).toBe(git);
  expect(existsSync(`${box.root}/ran`)).toBe(false);
});

test("a nested repository that is deleted comes back with its commits", () => {
  box.user("git clone -q . notes/nested; git -C notes/nested commit -q --allow-empty -m only-here");
  for (const command of ["rm -rf notes", "git clean -ffdq"]) {
    box.expectUndone(command);
    expect(box.user("git -C notes/nested log -1 --format=%s")).toBe("only-here");
  }
});

test("a write through a link, or to one of two names, is taken back everywhere", () => {
  box.user(`echo far > ../other/far; ln -s ../other/far near; ln a ../other/twin`);
  const outside = pictureOf(box.other);
  box.env.TMPDIR = box.mkdir("tmp");
  box.user("git -C ../other init -q");
  box.expectUndone("echo x > near; echo x > a");
  expect(pictureOf(box.other)).toEqual(outside);
});

test("globs, variables and a change of kind", () => {
  box.user("mkdir data; head -c 2M /dev/urandom > data/set.bin");
  box.expectUndone('D=data; for f in "$D"/*.bin notes; do rm -r "$f"; done; echo file > notes; rm a; mkdir -p a/deep');
});

test("a write in the same tick of the clock as the scan, with the same size and time, is seen", () => {
  box.ok("-c", box.program("true", "idle"));
  box.expectUndone(box.program("touch -r a ../time; echo UNSAVED > a; touch -r ../time a"));
});

test("a checkout's first call leans on git only for the files that git has as they are", () => {
  box.user(
    `mkdir many; for n in $(seq 600); do echo $n > many/$n; done; git add many; git commit -qm many; echo edit > many/7`,
  );
  box.expectUndone(box.program("rm -r many"));
});

test("a folder that a build remakes is only moved back", () => {
  box.user("mkdir -p notes/node_modules/x; echo code > notes/node_modules/x/index.js");
  box.expectUndone("mv notes moved");
});

test("a worktree that git removed comes back as a checkout", () => {
  box.user("git worktree add -q ../tree; echo work > ../tree/a");
  box.ok("-c", "git worktree remove --force ../tree");
  box.ok("undo", "--yes");
  expect(box.user("git -C ../tree status --porcelain")).toBe("M a");
});

test("the commands that undo prints bring back commits, branches, stashes and staged versions", () => {
  box.user(
    "git branch side; git stash -q; git commit -q --allow-empty -m top; echo staged > b; git add b; echo later > b",
  );
  const state = () => box.user("git for-each-ref; git stash list; git diff --cached; git diff");
  const before = state();
  box.ok("-c", "git branch -D side; git stash drop; git reset --hard HEAD^");
  const lines = box.ok("undo", "--yes").split("\n");
  expect(box.user("git log -1 --format=%s")).toBe("files");
  box.user(lines.filter((line) => line.startsWith("  git ")).join("\n"));
  expect(state()).toBe(before);
});
