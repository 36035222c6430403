// With the real direnv, mise and Python. Each group is skipped where its program is missing; .ci/run installs them.
import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { CodexStandIn } from "../../support/codex.js";
import { Scratch } from "../../support/scratch.js";

const MISE = Bun.which("mise");

function project(box = new Scratch()) {
  box.tree = box.worktree();
  box.write("home/.config/cdsh/config.toml", "environment = true");
  box.value = (name, options = {}) => box.ok("-c", `printf %s "\${${name}-unset}"`, options);
  box.envrc = (folder, text) => expect(box.call(["direnv", "allow", box.write(`${folder}/.envrc`, text)]).code).toBe(0);
  return box;
}

describe.if(Bun.which("direnv") !== null)("direnv", () => {
  test("it follows the session and an opening cd, unsets included, and --env outranks it", () => {
    const box = project();
    box.env.GONE = "1";
    box.envrc(box.sub, "export DB=sub; unset GONE");
    expect([box.value("DB"), box.ok("-c", "cd sub && echo $DB ${GONE-unset}")]).toEqual(["unset", "sub unset"]);
    box.ok("cd", box.deep);
    expect([box.value("DB"), box.ok("--env", "DB=mine", "-lc", "echo $DB")]).toEqual(["sub", "mine"]);
  });

  test.each(["bash", "zsh", "sh"].filter((shell) => Bun.which(shell)))("it outlasts a profile of %s", (CDSH_SHELL) => {
    const box = project();
    box.envrc(box.ws, "PATH_add main-bin");
    box.envrc(box.tree, `PATH_add 'a b*'; export DB="it's \\$(x)"`);
    Object.assign(box.env, JSON.parse(box.call(["direnv", "export", "json"]).stdout));
    for (const name of [".profile", ".zprofile"])
      box.write(`home/${name}`, `export DB=p PATH=/p:${box.ws}/main-bin:/bin`);
    box.ok("cd", box.tree);
    const { stdout, stderr } = box.cdsh("-lxc", "printenv PATH DB CDSH_ENVIRONMENT", { env: { CDSH_SHELL } });
    expect(stdout).toBe(`${box.tree}/a b*:/p:/bin\nit's $(x)\n`);
    expect(stderr).not.toContain("it's");
  });

  test("direnv's own bash may be cdsh, as under `cdsh run`", () => {
    const box = project();
    box.envrc(box.ws, "export DB=main");
    expect(box.ok("run", "--", "sh", "-c", "$SHELL -c 'echo $DB'; :")).toBe("main");
  });

  test("a worktree inside the main checkout does not get that one's file", () => {
    const box = project();
    box.envrc(box.ws, "export DB=main");
    box.git("worktree", "add", "-q", ".worktrees/in");
    box.ok("cd", ".worktrees/in");
    expect(box.value("DB")).toBe("unset");
  });

  test("the cache follows the files, the variables and the trust", () => {
    const box = project();
    box.envrc(box.ws, `echo >> ${box.root}/count; dotenv_if_exists; export DB=$A-$B`);
    const seen = [box.value("DB"), box.value("DB"), box.value("DB", { env: { A: "a" } })];
    for (const text of ["B=1", "B=2"]) seen.push(box.write("ws/.env", text) && box.value("DB"));
    box.call(["direnv", "deny"]);
    expect([...seen, box.value("DB")]).toEqual(["-", "-", "a-", "-1", "-2", "unset"]);
    expect(readFileSync(`${box.root}/count`, "utf8")).toHaveLength(4);
  });

  test("a blocked worktree is named once, with the whitelist", () => {
    const box = project();
    box.write("tree/.envrc", "export DB=tree");
    box.ok("cd", box.tree);
    expect([box.sh("true").stderr, box.sh("true").stderr]).toEqual([expect.stringContaining("[whitelist]"), ""]);
  });

  test.each([
    ["fails", "echo hush >&2; exit 3", "failed"],
    ["hangs", "sleep 600", "took over 1 seconds"],
  ])("a file that %s gets one line, and the command runs", (_, text, words) => {
    const box = project();
    box.envrc(box.ws, `export DB=1; ${text}`);
    const [first, second] = [1, 2].map(() => box.sh("echo ${DB-unset}", { env: { CDSH_ENVIRONMENT_TIMEOUT: "1" } }));
    expect(first).toMatchObject({ stdout: "unset\n", stderr: expect.stringContaining(words) });
    expect([first.stderr.includes("hush"), second.stderr]).toEqual([false, ""]);
  });

  test.if(process.platform === "linux")("evaluating leaves the command's descriptors and signals as they were", () => {
    const box = project();
    const probe = "ls /proc/$$/fd; grep '^Sig[BI]' /proc/self/status";
    const before = box.ok("-c", probe);
    box.envrc(box.ws, "export DB=1");
    expect(box.ok("-c", probe)).toBe(before);
  });

  test("Codex's hook evaluates nothing, and no value enters the command's text", () => {
    const codex = project(new CodexStandIn());
    codex.envrc(codex.ws, `touch ${codex.root}/ran; export DB=hush`);
    expect(codex.before("Bash", { command: "true" }).input.command).not.toContain("hush");
    expect(existsSync(`${codex.root}/ran`)).toBe(false);
    expect(codex.shell("echo $DB").stdout).toBe("hush\n");
  });
});

describe.if(MISE !== null)("mise", () => {
  function withMise() {
    const box = project();
    symlinkSync(MISE, `${box.bin}/mise`);
    box.mise = (...args) => box.call(["mise", ...args], { env: { MISE_OFFLINE: "1" } });
    box.write("ws/mise.toml", '[env]\nDB = "1"\n');
    return box;
  }

  test.each([{ CI: "0" }, { GITHUB_ACTIONS: "true" }, { MISE_YES: "1" }])("%j grants no trust", (env) => {
    const box = withMise();
    expect(box.sh("echo ${DB-unset}", { env })).toMatchObject({
      stdout: "unset\n",
      stderr: expect.stringContaining("mise trust"),
    });
    expect(box.mise("env").code).toBe(1);
  });

  test("a trusted file loads, follows its edits, and is unloaded elsewhere", () => {
    const box = withMise();
    box.write("ws/mise.toml", `[env]\nDB = "it's\\na!"\nGONE = false\n_.path = ["bin"]\n_.file = ".env"\n`);
    box.mise("trust");
    box.env.GONE = "1";
    // Older versions of mise do not unset an inherited variable.
    const gone = box.mise("exec", "--", "sh", "-c", "printf %s ${GONE-unset}").stdout;
    expect(["DB", "GONE", "X"].map((name) => box.value(name))).toEqual(["it's\na!", gone, "unset"]);
    box.write("ws/.env", "X=1");
    expect([box.value("X"), box.value("PATH")]).toEqual(["1", `${box.ws}/bin:${box.env.PATH}`]);
    box.ok("cd", box.other);
    const inherited = `eval "$(MISE_OFFLINE=1 mise hook-env -s bash)"; cdsh -c 'echo \${X-unset} $GONE $PATH'`;
    const { stdout } = box.call(["bash", "-c", inherited]);
    expect([stdout.startsWith("unset 1 "), stdout.includes(`${box.ws}/bin`)]).toEqual([true, false]);
  });

  test.if(!Bun.which("mise", { PATH: "/usr/bin:/bin" }))("doctor names a file whose program is missing", () => {
    const box = project();
    box.write("ws/mise.toml", "");
    expect(box.cdsh("doctor").stdout).toContain("mise is not installed");
  });
});

describe.if(Bun.spawnSync(["/bin/sh", "-c", "/usr/bin/python3 -c 'import ensurepip'"]).success)("venvs", () => {
  /** The least that pip needs of a build back end to install in editable mode, with no network. */
  const BACK_END = `import os, zipfile
def build_editable(folder, *_, **__):
    with zipfile.ZipFile(folder + "/shop-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("shop.pth", os.path.abspath("src"))
        wheel.writestr("shop-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: shop\\nVersion: 1")
        wheel.writestr("shop-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any")
        wheel.writestr("shop-1.dist-info/RECORD", "")
    return "shop-1-py3-none-any.whl"
`;

  function install(box, cwd) {
    box.write(`${cwd}/src/shop.py`, "");
    box.write(`${cwd}/back_end.py`, BACK_END);
    box.write(
      `${cwd}/pyproject.toml`,
      '[build-system]\nrequires = []\nbuild-backend = "back_end"\nbackend-path = ["."]',
    );
    const steps = "/usr/bin/python3 -m venv .venv && .venv/bin/pip install -q --no-index --no-build-isolation -e .";
    expect(box.call(["sh", "-c", steps], { cwd })).toMatchObject({ code: 0 });
  }

  test("a package installed in editable mode is imported from the worktree, never from the main checkout", () => {
    const box = project();
    install(box, box.ws);
    Object.assign(box.env, { VIRTUAL_ENV: `${box.ws}/.venv`, PATH: `${box.ws}/.venv/bin:${box.env.PATH}` });
    const imported = () => box.cdsh("exec", "--", "python3", "-c", "import shop; print(shop.__file__)").stdout;
    expect(imported()).toBe(`${box.ws}/src/shop.py\n`);
    box.ok("cd", box.tree);
    expect(imported()).toBe("");
    install(box, box.tree);
    expect(imported()).toBe(`${box.tree}/src/shop.py\n`);
  });

  test("one that git tracks is not used, and one outside any project stays", () => {
    const box = project();
    box.write("ws/.venv/pyvenv.cfg", "");
    expect(box.value("VIRTUAL_ENV")).toBe(`${box.ws}/.venv`);
    box.git("add", "-f", ".venv");
    expect(box.value("VIRTUAL_ENV", { env: { VIRTUAL_ENV: `${box.home}/envs/a` } })).toBe(`${box.home}/envs/a`);
    expect(box.value("VIRTUAL_ENV")).toBe("unset");
  });
});

test("with the setting off, leaving an inherited venv's checkout gets one line", () => {
  const box = new Scratch();
  const tree = box.worktree();
  box.env.VIRTUAL_ENV = `${box.ws}/.venv`;
  const lines = ["sub", tree, box.mkdir("tree/a"), box.ws].map((place) =>
    box.sh(`cd ${place}`).stderr.includes(".venv"),
  );
  expect(lines).toEqual([false, true, false, false]);
});
