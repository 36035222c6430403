import { describe, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { hasNewGit, NEW_GIT, Repository } from "../../support/repository.js";
import { expectRefusal } from "../../support/scratch.js";

// Each repository gets a worktree from git, one from the command, and one from the `cd` tool. All three must be alike.

const DESCRIBE = `
  find . -name .git -prune -o -print | LC_ALL=C sort | while IFS= read -r name; do
    ls -ld "$name" | cut -c1-10; echo "$name"; if [ -L "$name" ]; then readlink "$name"; elif [ -f "$name" ]; then cksum <"$name"; fi
  done
  git ls-files -t --stage; git status --porcelain --ignored; git submodule status --recursive`;

const CODED = `git config filter.coded.clean base64; git config filter.coded.smudge 'base64 -d'; git config filter.coded.required true`;
const COMMIT = "git add -A; git commit -qm more";
const TWO_FOLDERS = `mkdir -p in out/deep; echo 1 >in/f; echo 2 >out/deep/f; ${COMMIT}`;
const clone = (
  flags,
) => `${TWO_FOLDERS}; git switch -qc older; echo 3 >in/f; mkdir new; echo 4 >new/f; ${COMMIT}; git switch -q main
  mv .git ../up.git; find . -mindepth 1 -delete; git clone -q ${flags} "file://$PWD/../up.git" .; git branch -q older origin/older`;

const CASES = {
  "modes, links and odd names": `touch run ':!a' 'new
line' ${process.platform === "linux" ? "$'caf\\xe9'" : ""}; chmod +x run; ln -s nowhere link; ${COMMIT}`,
  "an empty commit": "git rm -q a.txt; git commit -qm none",
  "a filter": `${CODED}; echo '*.cfg filter=coded' >.gitattributes; echo port >app.cfg; ${COMMIT}`,
  "a filter named in info/attributes": `${CODED}; echo '*.cfg filter=coded' >.git/info/attributes; echo port >app.cfg; ${COMMIT}`,
  "a filter that is not configured": `echo '*.cfg filter=unknown' >.gitattributes; echo port >app.cfg; ${COMMIT}`,
  attributes: `printf '*.bat eol=crlf\\n*.id ident\\n*.u working-tree-encoding=UTF-16LE\\n' >.gitattributes
    printf 'a\\r\\n' >x.bat; echo '$Id$' >x.id; printf 'a\\0' >x.u; ${COMMIT}`,
  "the user's own attributes and settings": `mkdir -p ~/.config/git; echo '*.txt ident' >~/.config/git/attributes
    echo '$Id$' >b.txt; ${COMMIT}; git config --global core.autocrlf true`,
  "a sparse checkout": `${TWO_FOLDERS}; git sparse-checkout set in`,
  "a sparse index": `${TWO_FOLDERS}; git sparse-checkout set --sparse-index in`,
  "sparse patterns and a filter": `${CODED}; echo 'f filter=coded' >.gitattributes; ${TWO_FOLDERS}; git sparse-checkout set --no-cone /out /.gitattributes`,
  "a split index": "git config core.splitIndex true; git update-index --split-index",
  "a clone without blobs": clone("--filter=blob:none"),
  "a clone without trees": clone("--filter=tree:0"),
  "a sparse clone without blobs": `${clone("--filter=blob:none --sparse")}; git sparse-checkout set in`,
  "SHA-256": `rm -rf .git; git init -q --object-format=sha256; ${COMMIT}`,
  "a post-checkout hook": `printf '#!/bin/sh\\necho "$@" $(cat a.txt) >>hooked\\n' >.git/hooks/post-checkout; chmod +x .git/hooks/post-checkout`,
  "nested submodules": `git clone -q . ../inner; git clone -q . ../lib; (cd ../lib; git submodule -q add $PWD/../inner inner; ${COMMIT})
    git submodule -q add --name 'the lib' ../lib deps/lib; git submodule -q update --init --recursive; ${COMMIT}`,
};

const NEW_CASES = {
  "Git LFS": `git lfs install --local; git lfs track '*.dat'; seq 5 >rows.dat; ${COMMIT}`,
  reftable: `rm -rf .git; git init -q --ref-format=reftable; ${CODED}; echo 'a.txt filter=coded' >.gitattributes; ${COMMIT}`,
  "a sparse clone without blobs, in a newer git": CASES["a sparse clone without blobs"],
  "a hook in the configuration": `git config hook.mine.event post-checkout; git config hook.mine.command 'echo >>hooked'`,
};

async function expectAlike(arrange, folder) {
  const isPartial = arrange.includes("--filter");
  const box = new Repository();
  if (folder) box.env.PATH = `${box.bin}:${folder}:/usr/bin:/bin`;
  box.user(`${arrange}\ncp -R .git/objects ../objects`);
  const from = box.user("git rev-parse -q --verify older || echo main");
  const described = (tree) => {
    const description = box.user(DESCRIBE, tree);
    // Each way must fetch for itself what a partial clone lacks.
    if (isPartial) box.user("rm -rf .git/objects; cp -R ../objects .git/objects");
    return description;
  };
  box.user(`git worktree add -q -b plain ../plain ${from}; git -C ../plain submodule -q update --init --recursive`);
  const expected = described(`${box.root}/plain`);
  expect(described(box.enter("command", "--from", from).tree)).toBe(expected);
  box.ok("cd", box.ws);
  const { tree } = await box.enterByTool("tool", { from });
  box.ok("-c", "true");
  expect(described(tree)).toBe(expected);
}

describe("a worktree is what git would make", () => {
  test.each(Object.entries(CASES))("with %s", (_, arrange) => expectAlike(arrange));
  test.if(hasNewGit).each(Object.entries(NEW_CASES))("with %s [slow]", (_, arrange) => expectAlike(arrange, NEW_GIT));

  test.if(Bun.which("git-crypt") !== null)("with git-crypt, where git itself fails", async () => {
    const box = new Repository();
    box.env.PATH += `:${Bun.which("git-crypt").replace(/\/[^/]*$/, "")}`;
    box.user(
      `git-crypt init; echo 'secret filter=git-crypt diff=git-crypt' >.gitattributes; echo plain >secret; ${COMMIT}`,
    );
    box.enter("command");
    expect(box.ok("-c", "cat secret; git status --short")).toBe("plain");
    await box.enterByTool("tool");
    expect(box.ok("-c", "cat secret; git status --short")).toBe("plain");
  });

  test("a submodule needs no remote, pushes to the real one, and stays empty if it is so in the main checkout", () => {
    const box = new Repository();
    box.user(`git clone -q . ../lib; git submodule -q add ../lib lib; git submodule -q add ../lib unused; ${COMMIT}
      git submodule -q deinit unused; mv ../lib ../gone`);
    const settings = box.text(`${box.ws}/.git/config`);
    box.enter("fix");
    expect(box.ok("-c", "ls lib unused; git -C lib remote get-url origin")).toBe(
      `lib:\na.txt\n\nunused:\n${box.root}/lib`,
    );
    expect(box.text(`${box.ws}/.git/config`).replace(/\[branch "\w+"\]\n\tcdsh.*\n/g, "")).toBe(settings);
  });
});

describe("the cd tool", () => {
  function spied() {
    const box = new Repository({
      ".gitattributes": "*.cfg filter=f\n",
      "app.cfg": "port\n",
      ".worktreeinclude": "*\n",
    });
    const spy = box.write("spy", `#!/bin/sh\ntouch ${box.root}/ran\n[ $# != 0 ] || cat\n`, 0o755);
    box.user(`for hook in post-checkout reference-transaction post-index-change; do ln -s ${spy} .git/hooks/$hook; done
      for key in filter.f.smudge filter.f.clean core.fsmonitor; do git config $key ${spy}; done; touch app.cfg`);
    return box;
  }

  test("runs nothing that the repository configures, and the next command does", async () => {
    const box = spied();
    const { tree, said } = await box.enterByTool("fix");
    await box.enterByTool("fix");
    expect(said).toContain("app.cfg");
    expect(["../../../../ran", "app.cfg", "a.txt"].map((name) => existsSync(`${tree}/${name}`))).toEqual([
      false,
      false,
      true,
    ]);
    expect(box.ok("exec", "--", "cat", "app.cfg")).toBe("port");
    expect(existsSync(`${tree}/.cdsh-unfinished`)).toBe(false);
  });

  test("a file that waits cannot be committed or named by a file tool, and others can be edited meanwhile", async () => {
    const box = spied();
    const { tree } = await box.enterByTool("fix");
    const call = (tool, file_path) => box.cdsh("resolve", "--tool", tool, { stdin: JSON.stringify({ file_path }) });
    for (const tool of ["read", "write"]) expectRefusal(call(tool, "app.cfg"), 1, "not checked out yet");
    expect(call("write", "a.txt").code).toBe(0);
    expect(box.user("echo edited >a.txt; git add -A; git commit -qm all; git diff --name-only main", tree)).toBe(
      "a.txt",
    );
    expect(box.ok("-c", "echo more >>app.cfg; cat a.txt; git status --short")).toBe("edited\n M app.cfg");
  });

  test("when finishing fails, commands are refused until it is mended, and a cd leads out", async () => {
    const box = spied();
    box.user("git config filter.f.smudge false; git config filter.f.required true");
    const { tree } = await box.enterByTool("fix");
    expectRefusal(box.sh("touch new"), 125, "could not be finished", "app.cfg");
    expect(box.user("git status --short", tree)).toBe("");
    box.ok("-c", `cd ${box.ws}`);
    box.ok("-c", "git config filter.f.smudge cat");
    expect(box.ok("-c", `cd ${tree} && cat app.cfg`)).toBe("port");
  });

  test.if(process.platform === "linux")("the filter runs under the command's guard", async () => {
    const box = spied();
    box.user(`git config filter.f.smudge 'touch ${box.other}/escaped; cat'`);
    await box.enterByTool("fix");
    box.ok("guard", "set", "--worktree");
    expect([box.ok("-c", "cat app.cfg"), existsSync(`${box.other}/escaped`)]).toEqual(["port", false]);
  });
});
