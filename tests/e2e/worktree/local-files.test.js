import { describe, expect, test } from "bun:test";
import { existsSync, lstatSync, realpathSync } from "node:fs";
import { NO_SESSION, Repository } from "../../support/repository.js";
import { CdshTerminal } from "../../support/terminal.js";

const IGNORED = "git ls-files -o -i --exclude-standard";
const modeOf = (path) => lstatSync(path).mode & 0o777;

describe("local files", () => {
  test("with no list, those of dotenv, direnv and mise come along, but none from a build or a package", () => {
    const box = new Repository({
      ".gitignore": ".env*\n*local.toml\nbuild\nnotes\n",
      "app/b.txt": "",
    });
    const usual = [".config/mise/config.local.toml", ".env", ".envrc", "app/.env.local", "mise.local.toml"];
    for (const name of [...usual, "build/.env", "notes"]) box.put({ [name]: "x" }, 0o640);
    const { tree, said } = box.enter("fix");
    expect(box.user(IGNORED, tree).split("\n")).toEqual(usual);
    expect([modeOf(`${tree}/.env`), said.includes("not copied")]).toEqual([0o640, false]);
  });

  test("a list replaces them, as people save it, and an idle line is named", () => {
    const box = new Repository({ ".gitignore": "*.key\nkeys\n.env\n" });
    box.put({ ".worktreeinclude": "\ufeff*.key\r\n# none\r\n!b.key\r\nkeys/\r\nplain\r\ntypo/\r\n" });
    box.user("mkdir -m 750 keys; touch .env a.key b.key keys/id plain");
    const { tree, said } = box.enter("fix");
    expect(box.user("git ls-files -o", tree).split("\n")).toEqual(["a.key", "keys/id"]);
    expect([modeOf(`${tree}/keys`), modeOf(box.pool)]).toEqual([0o750, 0o700]);
    expect(said).toContain("no untracked file matches: typo/\n");
  });

  test("links lead into the new checkout, or outside as they did, and odd entries spoil nothing", () => {
    const box = new Repository({ ".gitignore": "*.env\n", ".worktreeinclude": "*.env\n" });
    box.user(`touch a.env ../other/shared ':!b.env'; mkfifo pipe.env; ln -s loop.env loop.env
      ln -s a.env near.env; ln -s $PWD/a.env absolute.env; ln -s ../ws/a.env around.env; ln -s ../other/shared out.env`);
    const { tree } = box.enter("fix");
    const targets = ["near", "absolute", "around", "out", ":!b"].map((name) => realpathSync(`${tree}/${name}.env`));
    expect(targets).toEqual([...Array(3).fill(`${tree}/a.env`), `${box.other}/shared`, `${tree}/:!b.env`]);
  });

  test("nothing is written through a link that the branch has, nor where the branch would commit it", () => {
    const box = new Repository({ ".worktreeinclude": ".env\n" });
    box.user("git switch -qc older; ln -s $PWD/../other app; git add app; git commit -qm link; git switch -q main");
    box.commit({ ".gitignore": ".env\n" });
    box.put({ ".env": "", "app/.env": "" });
    const { tree, said } = box.enter("older");
    expect([existsSync(`${box.other}/.env`), existsSync(`${tree}/.env`)]).toEqual([false, false]);
    expect(said).toContain("does not ignore them: .env");
  });

  test("a worktree that exists gets what it lacks, and keeps what it has", () => {
    const box = new Repository({ ".gitignore": ".env*\nnode_modules\n" });
    box.user("git worktree add -q ../beside; echo mine >../beside/.env");
    box.put({ ".env": "main", ".envrc": "main", "node_modules/dep/index.js": "main" });
    box.enter("beside");
    expect(box.ok("-c", "cat .env .envrc node_modules/dep/index.js")).toBe("mine\nmainmain");
  });

  test("husky's hooks run, and cannot be committed", async () => {
    const box = new Repository({ ".husky/pre-commit": "" });
    box.put({ ".husky/_/.gitignore": "*", ".husky/_/pre-commit": "#!/bin/sh\nexit 1\n" }, 0o755);
    box.git("config", "core.hooksPath", ".husky/_");
    await box.enterByTool("fix");
    expect(box.sh("git status --short; git commit -q --allow-empty -m unchecked")).toMatchObject({
      code: 1,
      stdout: "",
    });
    // As Gemini CLI runs its commands.
    const env = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "core.hooksPath", GIT_CONFIG_VALUE_0: "" };
    const tree = box.ok("worktree", "other", { env });
    expect(box.call(["git", "commit", "--allow-empty", "-m", "unchecked"], { cwd: tree }).code).toBe(1);
  });
});

describe("dependencies", () => {
  const leadsBack = (box, tree) =>
    box.user(
      `grep -rlF ${box.ws}/ . --exclude=.git || true; find . -type l -exec ls -l {} + | grep -F ${box.ws} || true`,
      tree,
    );

  function monorepo() {
    const box = new Repository({
      ".gitignore": "node_modules/\n",
      "pnpm-lock.yaml": "1",
      "packages/a/package.json": "{}",
    });
    box.put(
      {
        "node_modules/.bin/tool": `#!/bin/sh\nNODE_PATH="${box.ws}/node_modules:${box.ws}-other/x"; echo $NODE_PATH\n`,
      },
      0o755,
    );
    box.user(`mkdir -p node_modules/.pnpm/big/{x,y} node_modules/empty packages/a/node_modules
      for each in x y; do (cd node_modules/.pnpm/big/$each; seq 900 | xargs touch -t 200101010000); done
      ln -s ../../../node_modules/.pnpm/big packages/a/node_modules/big; ln -s $PWD/packages/a node_modules/a`);
    return box;
  }

  test("each node_modules is copied whole, with its times, and nothing in it leads back", async () => {
    const box = monorepo();
    const { tree, said } = await box.enterByTool("fix");
    const listing = "find . -path '*node_modules*' | sort; find node_modules -type f -mtime +100 | wc -l";
    expect(box.user(listing, tree)).toBe(box.user(listing));
    expect(box.user("node_modules/.bin/tool", tree)).toBe(`${tree}/node_modules:${box.ws}-other/x`);
    expect([leadsBack(box, tree), box.user("ls -A", tree).includes("cdsh"), said.includes("install")]).toEqual([
      "",
      false,
      false,
    ]);
  });

  test("a copy that fails is absent, and the reply says what to install", () => {
    const box = monorepo();
    box.put({ "node_modules/large": "x".repeat(1 << 20) });
    const { code, stderr } = box.call(["sh", "-c", "ulimit -f 100; cdsh worktree fix"]);
    expect([code, stderr]).toEqual([0, expect.stringMatching(/node_modules was not copied: .*Run `pnpm install`/)]);
    expect(box.user("git status --short --ignored", `${box.pool}/fix`)).toBe("");
  });

  test.if(process.platform === "linux" && process.getuid() === 0)(
    "so is one on a full disk, and git works there",
    () => {
      const box = monorepo();
      box.put({ "node_modules/large": "x".repeat(4 << 20) });
      const script = `mount -t tmpfs -o size=1m none ${box.mkdir("home/worktrees")}; cd $(cdsh worktree fix); git status -s --ignored; ls`;
      const { stdout, stderr } = box.call(["unshare", "--mount", "sh", "-ec", script]);
      expect(stderr).toMatch(/node_modules was not copied: .*No space left.*Run `pnpm install`/);
      expect(stdout).toBe("a.txt\npackages\npnpm-lock.yaml\n");
    },
  );

  test("a plain venv comes along too, a server's scratch does not, and Plug'n'Play is named", () => {
    const box = new Repository({ ".gitignore": "venv\nnode_modules\n.pnp.cjs\n" });
    box.put({ ".pnp.cjs": "", "node_modules/.vite/deps": "", "node_modules/dep/index.js": "" });
    box.user("/usr/bin/python3 -m venv --without-pip venv");
    const { tree, said } = box.enter("fix");
    expect([box.user("ls -A node_modules; ls venv/pyvenv.cfg", tree), leadsBack(box, tree)]).toEqual([
      "dep\nvenv/pyvenv.cfg",
      "",
    ]);
    expect(said).toContain("`yarn install`");
  });

  test("pnpm's last check holds for the copy only if it saw the same files", () => {
    const box = monorepo();
    box.user("git switch -qc other; echo >>packages/a/package.json; git commit -qam other; git switch -q main");
    const state = "node_modules/.pnpm-workspace-state-v1.json";
    box.put({ [state]: JSON.stringify({ lastValidatedTimestamp: Date.now() + 1 }) });
    const holds = ({ tree }) =>
      JSON.parse(box.text(`${tree}/${state}`)).lastValidatedTimestamp > lstatSync(`${tree}/pnpm-lock.yaml`).mtimeMs;
    expect([holds(box.enter("fix")), holds(box.enter("other"))]).toEqual([true, false]);
  });

  test("a setting turns it off", () => {
    const box = monorepo();
    box.write("home/.config/cdsh/config.toml", "dependencies = false");
    expect(existsSync(`${box.enter("fix").tree}/node_modules`)).toBe(false);
  });

  test("a terminal shows progress", async () => {
    const terminal = new CdshTerminal(monorepo(), ["worktree", "fix"], { env: { ...NO_SESSION.env } });
    expect((await terminal.finished()).code).toBe(0);
    expect(terminal.written).toMatch(/copying node_modules: \d+ files/);
    expect(terminal.text).not.toContain("copying");
  });

  test("a venv that only ignores itself, and was made by another path, runs this worktree's code", () => {
    const box = new Repository({ "api/src/shop.py": "WHERE = 'main'\n", "api/uv.lock": "1" });
    box.user(`ln -s ws ../alias; cd ../alias/api; /usr/bin/python3 -m venv --without-pip $PWD/.venv; echo '*' >.venv/.gitignore
      packages=$(echo .venv/lib/*/site-packages); echo "import __editable___shop" >$packages/shop.pth
      echo "import sys; sys.path.append('$PWD/src')" >$packages/__editable___shop.py; .venv/bin/python -c 'import shop'; rm -r src/__pycache__
      git branch older; echo 2 >uv.lock; git commit -qam newer`);
    const { tree, said } = box.enter("older");
    const script =
      "cd api; . .venv/bin/activate; echo $VIRTUAL_ENV; python -Bc 'import shop; print(shop.__file__)'; git status -s";
    expect(box.user(script, tree)).toBe(`${tree}/api/.venv\n${tree}/api/src/shop.py`);
    expect(said).toContain("`cd api/ && uv sync`");
  });
});

describe("tools that go by the folder", () => {
  test("a Compose project gets a folder that no other repository's has, and a fixed name is pointed out", () => {
    const box = new Repository({ "compose.yaml": "services: {}\n" });
    expect(box.enter("fix", NO_SESSION)).toEqual({
      tree: `${box.pool}/ws-fix`,
      said: expect.not.stringContaining("compose"),
    });
    box.commit({ "compose.yaml": "name: shop\n" });
    expect(box.enter("named").said).toContain("docker compose -p ws-named");
    box.user("mkdir docker; git mv compose.yaml docker; echo >docker/compose.yaml; git commit -qam below");
    expect(box.enter("below").said).toContain("docker/compose.yaml shares its containers");
  });

  test("a dependency beside the project still loads, and the reply's command mends its path", () => {
    const box = new Repository({
      ".gitignore": "node_modules\n",
      "app/package.json": '{"dependencies":{"lib":"file:../../other","near":"file:../near"}}',
    });
    box.user("mkdir node_modules; ln -s ../../other node_modules/lib");
    const { tree, said } = box.enter("fix");
    box.user(/`(ln -s .*)`/.exec(said)[1]);
    expect([realpathSync(`${tree}/node_modules/lib`), realpathSync(`${tree}/../other`)]).toEqual([
      box.other,
      box.other,
    ]);
  });
});
