import { beforeEach, expect, test } from "bun:test";
import { effectsOfKind } from "../../src/script/effects.ts";
import { parseCommand } from "../../src/script/parsed-command.ts";
import { toBytes } from "../../src/system/text.ts";
import { Scratch } from "../support/scratch.js";

let box;
beforeEach(() => {
  box = new Scratch();
  for (const name of ["ws/a.txt", "home/thesis.md"]) box.write(name, "");
});

const read = (text) => parseCommand(toBytes(text));
const found = (text, ...kinds) => effectsOfKind(read(text).effectsFrom(box.ws), ...kinds);
const short = (path) => path?.replace(`${box.root}/`, "") ?? null;

test.each([
  ["find . -mindepth 1 -delete", "all of ws"],
  ["find -type f -delete", "all of ws"],
  ["find . -maxdepth 1 -exec rm -rf {} +", "all of ws"],
  ["find . -print0 | xargs -0 rm -rf", "all of ws"],
  ["find -L sub ../other -name '*.md' -delete", "some of ws/sub, some of other"],
  ["find . -maxdepth 1 -type f -delete", "some of ws"],
  ["find . -type d -empty -delete", "some of ws"],
  ["find . -exec grep -q x {} ';' -exec rm {} ';'", "some of ws"],
  ["find . | grep x | xargs rm", "some of ws"],
  ["rm $(find sub)", "some of ws/sub"],
  ['find sub | while read f; do rm "$f"; done', "some of ws/sub"],
  ["find . -name x | xargs cat", ""],
])("%s deletes %s", (text, expected) => {
  const shown = found(text, "delete-within").map(
    (each) => `${each.isEverything ? "all" : "some"} of ${short(each.path)}`,
  );
  expect(shown.join(", ")).toBe(expected);
});

test.each([
  ["rm -rf ~/$NO", [["home", "NO"]]],
  ["sudo rm -rf ~/${NO:-}/*", [["home/thesis.md", "NO"]]],
  ['rm -rf "$PWD/$NO"', [["ws", "NO"]]],
  ['D=~/$NO; make $NEITHER; rm -rf "$D"', [["home", "NO"]]],
  ["cd $NO && rm -rf *", [["home/thesis.md", "NO"]]],
  ["NO=x; unset NO; find ~/$NO -delete", [["home", "NO"]]],
  ["find ~/$NO -name x -delete", [[null, "NO"]]],
  ['rm "$NO"', [[null, "NO"]]],
  ["set -u; rm -rf ~/$NO", [[null, "NO"]]],
  ["rm -rf ~/${NO:?}", [[null, null]]],
  [': "${NO:?}"; rm -rf ~/$NO', [[null, null]]],
  ['make $NO; rm -rf ~/"$(name)"', [[null, null]]],
  [
    "read NO; rm -rf ~/$NO ~/$RANDOM",
    [
      [null, null],
      [null, null],
    ],
  ],
  ["mv $NO x; find . -name x | xargs rm", []],
  ['T=$(mktemp); echo x > $T; rm -f "$T"', []],
  [`f() { local T="$(mktemp -d -t x.XXX)"; trap 'rm -rf "\${T:?}"' EXIT; }; f`, []],
  ["T=$(mktemp); T=$(name); rm $T", [[null, null]]],
  ["T=$(mktemp); if x; then read T; fi; rm $T", [[null, null]]],
  ['T=$(mktemp -d); rm -r "$T/.."', [[null, null]]],
  ["T=$(mktemp; name); rm $T", [[null, null]]],
  ["T=$(mktemp -u); rm $T", [[null, null]]],
])("what %s would delete with its variables unset", (text, expected) => {
  const deletions = found(`HOME=${box.home}; ${text}`, "delete-unsettled");
  expect(deletions.map(({ ifUnset, variable }) => [short(ifUnset), variable])).toEqual(expected);
});

test.each([
  ["make -j4 -C sub -Cdeep test", "ws/sub/deep"],
  ["npm --prefix=../other test -- -C x", "other"],
  ["cd sub && pnpm -C deep build", "ws/sub/deep"],
  ["cargo test --manifest-path ../other/Cargo.toml", "other"],
  ["./gradlew -p sub", "ws/sub"],
  ["tar xf a.tar -C sub", "ws/sub"],
  ["tar cf a.tar -C sub .", "ws"],
  ['make -C "$(pick)"', null],
])("%s works in %s", (text, expected) => expect(short(found(text, "unknown").at(-1).directory)).toBe(expected));

test.each([
  ["prettier --write src/a.ts --config=../other/rc", ["ws/src/a.ts", "other/rc"]],
  ["python3 - <<'PY'\nopen('a.txt', 'w'); open(\"my notes.md\")\nPY", ["ws/a.txt", "ws/my notes.md"]],
  ["cd sub && node -e 'fs.rmSync(`b.js`)'", ["ws/sub/b.js"]],
  ["F=a.txt; make -C sub FILE=$F Makefile", ["ws/sub/a.txt", "ws/sub/Makefile"]],
  ["bash -c 'cd sub; fix x.py'", ["ws/sub/x.py"]],
  ["fix ../other/x ) not understood", ["other/x"]],
])("%j mentions %j", (text, expected) => {
  expect(read(text).mentionsFrom(box.ws).map(short)).toEqual(expect.arrayContaining(expected));
});

test("a subcommand or an address is not a mention, and an absolute path outlasts any number of others", () => {
  expect(read("npm test; curl https://example.invalid/a.txt").mentionsFrom(box.ws)).toEqual([]);
  const names = Array.from({ length: 5000 }, (_, count) => `f${count}.js`).join(" ");
  expect(read(`python3 - <<PY\n${names} ${box.other}/x\nPY`).mentionsFrom(box.ws)).toContain(`${box.other}/x`);
});

test.each([
  ["git stash && npm test; git stash pop", true],
  ["cd sub && git stash -u && { npm test; git stash apply; }", true],
  ["git stash; npm test || true; git stash pop -q || true", true],
  ["git pull --autostash", true],
  ["git stash && npm test && git stash pop", false],
  ["set -e; git stash; npm test; git stash pop", false],
  ["git stash; npm test || exit 1; git stash pop", false],
  ["git stash; if npm test; then git stash pop; fi", false],
  ["git stash; git stash drop", false],
  ["git stash; git stash pop stash@{1}", false],
  ["git stash; git stash; git stash pop", false],
])("%s puts its stash back: %p", (text, expected) => {
  expect(found(text, "discard")[0].isRestored === true).toBe(expected);
});

test("showing a committed file over itself discards it", () => {
  for (const text of ["git show HEAD:a.txt > a.txt", "git cat-file -p main:./a.txt >| a.txt"])
    expect(found(text, "discard").map(({ pathspecs }) => pathspecs)).toEqual([[`${box.ws}/a.txt`]]);
  expect(found("git show HEAD:a.txt > old.txt; git show HEAD:a.txt >> a.txt", "discard")).toEqual([]);
});

test("a git command has an effect if it writes in the git directory, as git itself shows", () => {
  box.worktree();
  box.git("remote", "add", "origin", box.ws);
  const listing = () => box.call(["sh", "-c", "find .git -type f ! -name index | sort | xargs cksum"]).stdout;
  // biome-ignore format: one line for those that write, and one for those that read
  const commands = [
    "config a.b c", "config --unset a.b", "branch new", "branch -u main new", "branch -c new copy", "tag v1", "fetch -q", "remote rename origin up", "notes add -m x", "hash-object -w a.txt", "worktree lock ../tree", "symbolic-ref refs/x refs/heads/main", "update-ref refs/y HEAD", "pack-refs --all", "reflog expire --expire=now --all", "gc -q",
    "config a.b", "config --get-regexp a b", "branch -vv", "branch --contains HEAD", "tag -l 'v*'", "remote -v", "remote get-url up", "notes show", "hash-object a.txt", "worktree list", "symbolic-ref HEAD", "reflog -3", "stash list", "fsck",
  ];
  for (const command of commands) {
    const [before, effects] = [listing(), read(`git ${command}`).effectsFrom(box.ws)];
    box.call(["sh", "-c", `git -c user.name=t -c user.email=t@example.invalid ${command}`]);
    expect(
      effects.some((effect) => "checkouts" in effect),
      command,
    ).toBe(listing() !== before);
  }
});

test.each([
  ["git init -q try", { kind: "create-repository", path: expect.stringMatching(/ws\/try$/) }],
  ["git clone -b x host:a/b.git", { kind: "create-repository", path: expect.stringMatching(/ws\/b$/) }],
  ["git push", { kind: "push", remote: undefined, refspecs: [], force: "no" }],
  ["git push -fu origin +a:b", { kind: "push", remote: "origin", refspecs: ["+a:b"], force: "yes" }],
  ["git push --force-with-lease origin $NO", { kind: "push", refspecs: [null], force: "lease" }],
  ["git push --force-with-lease=main:abc", { kind: "push", force: "checked-lease" }],
  ["git push origin --delete old", { kind: "push", refspecs: [":old"] }],
  [
    "git config CDSH.Check 'make test'",
    { kind: "configure", key: "cdsh.check", value: "make test", scope: "repository" },
  ],
  ["git config set --global Branch.Fix.Remote x", { kind: "configure", key: "branch.Fix.remote", scope: "other" }],
  [
    "cdsh worktree remove a b -f --yes",
    { kind: "cdsh", action: "remove-worktree", operands: ["a", "b"], flags: ["--force", "--yes"] },
  ],
  ["cdsh worktree land --into main fix", { kind: "cdsh", action: "land", operands: ["fix"], session: undefined }],
  ["cdsh undo --path x 12 --since", { kind: "cdsh", action: "undo", operands: ["12"], flags: ["--since"] }],
  ["cdsh changes --forget key", { kind: "cdsh", action: "forget", operands: ["key"] }],
  ["cdsh guard clear --session two", { kind: "cdsh", action: "clear-guard", session: "two" }],
  ["CDSH_SESSION=two cdsh session close", { kind: "cdsh", action: "close-session", session: "two" }],
  ["cdsh --session $NO cd /", { kind: "cdsh", action: "move-session", session: null }],
  ["cdsh --session two -c 'cd /'", { kind: "cdsh", action: "run", session: "two" }],
])("%s", (text, expected) => expect(found(text, expected.kind)).toEqual([expect.objectContaining(expected)]));

test("what only looks, or moves the caller itself, is no action of cdsh's", () => {
  expect(found("cdsh undo --dry-run; cdsh changes 3; cdsh guard show; cdsh cd sub", "cdsh")).toEqual([]);
});

test.each([
  ["npm run dev &", true],
  ["(server >log 2>&1&); sleep 1", true],
  ["nohup bash -c 'server &'", true],
  ["a & wait; b &", true],
  ["(a &); wait", true],
  ["a & b & wait", false],
  ["a && b &> log; echo 'x & y' >&2", false],
  ["cat <<END\nx & y\nEND", false],
])("%j leaves a job: %p", (text, expected) => expect(read(text).leavesJob).toBe(expected));
