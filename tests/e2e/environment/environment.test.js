// With the real direnv, mise and Python. Each group is skipped where its program is missing; .ci/run installs them.
import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, renameSync, symlinkSync, utimesSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { CodexStandIn } from "../../support/codex.js";
import { Scratch } from "../../support/scratch.js";

const MISE = Bun.which("mise");

function project(box = new Scratch()) {
  box.tree = box.worktree();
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

  test.each([
    ["cd sub \\\n  && printenv DB", "sub"],
    ["set -e\ncd sub || exit\nprintenv DB", "sub"],
    ["cd sub && cd .. && printenv DB", "main"],
    ["(cd sub && printenv DB) 2>&1 | tail -1", "sub"],
    ["(cd sub && true); printenv DB", "main"],
    ["cd sub & printenv DB", "main"],
    ["cd missing; printenv DB", "main"],
  ])("%j gets the environment of %s", (command, value) => {
    const box = project();
    box.envrc(box.ws, "export DB=main");
    box.envrc(box.sub, "export DB=sub");
    expect(box.ok("-c", command)).toBe(value);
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

  test.each(["tree", "ws/.worktrees/in"])(
    "a worktree at %s gets the main checkout's ignored file, with its own paths",
    (path) => {
      const box = project();
      const tree = `${box.root}/${path}`;
      if (path !== "tree") box.git("worktree", "add", "-q", tree);
      box.envrc(box.ws, "export DB=$PWD/db; PATH_add bin");
      box.ok("cd", tree);
      expect([box.value("DB"), box.value("PATH")]).toEqual([`${tree}/db`, `${tree}/bin:${box.env.PATH}`]);
    },
  );

  test.each(["../../pool/fix", ".worktrees/fix"])("a worktree at %s gets what lies above the main checkout", (path) => {
    const box = project();
    const main = box.mkdir("work/shop");
    box.call(["git", "clone", "-q", box.ws, main]);
    box.call(["git", "worktree", "add", "-q", path], { cwd: main });
    const tree = resolve(main, path);
    box.envrc(`${box.root}/work`, "export OWNER=work");
    box.ok("cd", tree);
    expect(box.value("OWNER")).toBe("work");
    const text = "source_up; export DB=$DB$PWD";
    box.envrc(main, text);
    box.write(`${tree}/.envrc`, text);
    expect([box.value("OWNER"), box.value("DB")]).toEqual(["work", tree]);
  });

  test.each([
    "source_env ../common",
    "[[ -f $PWD/../common ]] && . ../common",
    'eval "$(cat "${BASH_SOURCE%/*}/../common")"',
  ])("%j finds what lies above the main checkout, beside the worktree's own .env", (line) => {
    const box = project();
    const tree = `${box.root}/pool/second`;
    box.git("worktree", "add", "-q", tree);
    box.env.DB = "production";
    box.write("common", "export DB=development");
    const text = `${line}; dotenv; export AT=$PWD/bin`;
    box.write("ws/.env", "OWN=main");
    box.envrc(box.ws, text);
    box.write(`${tree}/.envrc`, text);
    Object.assign(box.env, JSON.parse(box.call(["direnv", "export", "json"]).stdout));
    box.ok("cd", tree);
    expect(box.ok("-c", "echo $DB $OWN $AT")).toBe(`development main ${tree}/bin`);
    box.write(`${tree}/.env`, "OWN=tree");
    expect(box.value("OWN")).toBe("tree");
  });

  test("a copy of an allowed file loads only while that is allowed, and direnv's list is left alone", () => {
    const box = project();
    const text = "export DB=$PWD";
    box.write("tree/.envrc", text);
    box.write("ws/.envrc", text);
    box.ok("cd", box.tree);
    expect(box.value("DB")).toBe("unset");
    box.envrc(box.ws, text);
    expect(box.value("DB")).toBe(box.tree);
    expect(readdirSync(`${box.home}/.local/share/direnv/allow`)).toHaveLength(1);
    expect(box.call(["direnv", "exec", box.tree, "true"]).code).toBe(1);
    // direnv itself can take the loaded copy off again.
    expect(box.ok("-c", "direnv exec / sh -c 'echo ${DB-unset}'")).toBe("unset");
  });

  test("an edited file is not run, and commands keep what the project last gave them", () => {
    const box = project();
    box.env.DB = "production";
    box.envrc(box.ws, "export DB=development");
    expect(box.value("DB")).toBe("development");
    box.write("ws/.envrc", "export DB=edited");
    expect(box.sh("echo $DB")).toMatchObject({
      stdout: "development\n",
      stderr: expect.stringContaining("keep the project's"),
    });
    // With no earlier result, the nearest file that is allowed stands in.
    box.envrc(box.ws, "export DB=development");
    box.write("ws/sub/.envrc", "export DB=sub");
    expect(box.ok("-c", "cd sub && echo $DB", { env: { CDSH_SESSION: "new" } })).toBe("development");
  });

  test.each(["loaded by cdsh", "inherited"])("a file that was %s is unloaded once the user denies it", (how) => {
    const box = project();
    box.envrc(box.ws, "export DB=development");
    if (how === "inherited") Object.assign(box.env, JSON.parse(box.call(["direnv", "export", "json"]).stdout));
    expect(box.value("DB")).toBe("development");
    box.call(["direnv", "deny"]);
    expect(box.sh("echo ${DB-unset}")).toMatchObject({
      stdout: "unset\n",
      stderr: expect.stringContaining("run without it"),
    });
    box.write("ws/.envrc", "export DB=edited");
    expect(box.value("DB")).toBe("unset");
    box.call(["direnv", "allow"]);
    expect(box.value("DB")).toBe("edited");
  });

  test.each(["loaded by cdsh", "inherited"])(
    "a file that was %s stays unloaded if it is edited after a deny",
    (how) => {
      const box = project();
      box.envrc(box.ws, "export DB=development");
      if (how === "inherited") Object.assign(box.env, JSON.parse(box.call(["direnv", "export", "json"]).stdout));
      expect(box.value("DB")).toBe("development");
      box.call(["direnv", "deny"]);
      utimesSync(box.write("ws/.envrc", "export DB=edited"), 1000, 1000);
      expect(box.value("DB")).toBe("unset");
    },
  );

  test("a deny in the main checkout holds there and in its worktrees, though another copy is allowed", () => {
    const box = project();
    box.git("worktree", "add", "-q", "../second");
    const text = "export DB=x";
    box.envrc(box.ws, text);
    box.envrc(box.tree, text);
    box.write("second/.envrc", text);
    const places = [box.ws, `${box.root}/second`, box.tree];
    const seen = (env) => places.map((place) => box.ok("-c", `cd ${place} && echo \${DB-unset}`, { env }));
    expect(seen()).toEqual(["x", "x", "x"]);
    box.call(["direnv", "deny"]);
    for (const CDSH_SESSION of ["one", "new"]) expect(seen({ CDSH_SESSION })).toEqual(["unset", "unset", "x"]);
  });

  test("worktrees share trust in bytes that the main checkout does not have", () => {
    const box = project();
    box.git("worktree", "add", "-q", "../second");
    box.write("ws/.envrc", "export DB=main");
    box.envrc(box.tree, "export DB=edited");
    box.write("second/.envrc", "export DB=edited");
    box.ok("cd", "../second");
    expect(box.value("DB")).toBe("edited");
    box.write("ws/.envrc", "export DB=edited");
    expect(box.value("DB")).toBe("unset");
  });

  test("an opening cd counts in a command with syntax of zsh's own", () => {
    const box = project();
    box.envrc(box.sub, "export DB=sub");
    expect(box.ok("-c", "cd sub; for f (1) echo $DB", { env: { CDSH_SHELL: "zsh" } })).toBe("sub");
  });

  test("an inherited folder is put back at the front of a PATH that a profile has reset or reordered", () => {
    const box = project();
    box.envrc(box.ws, "PATH_add bin");
    const { PATH } = box.env;
    Object.assign(box.env, JSON.parse(box.call(["direnv", "export", "json"]).stdout));
    for (const changed of [PATH, `${PATH}:${box.ws}/bin`])
      expect(box.value("PATH", { env: { PATH: changed } })).toBe(`${box.ws}/bin:${PATH}`);
  });

  test("a stranger's worktree gets no file, no trust and no earlier values from the main checkout", () => {
    const box = project();
    box.write("ws/.git/worktrees/tree/cdsh-untrusted", "");
    box.envrc(box.ws, "export KEY=secret");
    Object.assign(box.env, JSON.parse(box.call(["direnv", "export", "json"]).stdout));
    box.ok("cd", box.tree);
    expect(box.value("KEY")).toBe("unset");
    box.write("tree/.envrc", "export KEY=secret");
    expect(box.value("KEY")).toBe("unset");
    box.ok("cd", box.ws);
    expect(box.value("KEY")).toBe("secret");
  });

  test("what the host inherited here is not evaluated again, until its file changes", () => {
    const box = project();
    box.envrc(box.ws, `echo >> ${box.root}/count; dotenv_if_exists; export DB=main$B`);
    Object.assign(box.env, JSON.parse(box.call(["direnv", "export", "json"]).stdout));
    expect([box.value("DB"), readFileSync(`${box.root}/count`, "utf8")]).toEqual(["main", "\n"]);
    box.write("ws/.env", "B=1");
    expect(box.value("DB")).toBe("main1");
  });

  test("with load_dotenv, a .env alone is followed", () => {
    const box = project();
    box.write("home/.config/direnv/direnv.toml", "[global]\nload_dotenv = true\n");
    for (const folder of ["ws", "tree"]) box.write(`${folder}/.env`, "DB=file\n");
    box.call(["direnv", "allow", `${box.ws}/.env`]);
    Object.assign(box.env, JSON.parse(box.call(["direnv", "export", "json"]).stdout));
    const seen = [box.ws, box.tree, box.other].map((place) => box.ok("-c", `cd ${place} && echo \${DB-unset}`));
    expect(seen).toEqual(["file", "file", "unset"]);
  });

  test("a value that no program could be given is left out, and named", () => {
    const box = project();
    box.envrc(box.ws, "export A=$(printf %0100000d 0) DB=1; export B=$A C=$A D=$A E=$A");
    expect(box.cdsh("-lc", "echo $DB ${#A}")).toMatchObject({
      stdout: "1 100000\n",
      stderr: expect.stringContaining("too large"),
    });
  });

  test("the cache follows the files, the variables and the trust", () => {
    const box = project();
    box.envrc(box.ws, `echo >> ${box.root}/count; dotenv_if_exists; export DB=$A-$B`);
    const seen = [box.value("DB"), box.value("DB"), box.value("DB", { env: { A: "a" } })];
    for (const text of ["B=1", "B=2"]) seen.push(box.write("ws/.env", text) && box.value("DB"));
    box.call(["direnv", "deny"]);
    expect(seen).toEqual(["-", "-", "a-", "-1", "-2"]);
    expect(box.sh("true").stderr).toContain("is blocked");
    expect(readFileSync(`${box.root}/count`, "utf8")).toHaveLength(4);
  });

  test("a blocked worktree is named once", () => {
    const box = project();
    box.write("tree/.envrc", "export DB=tree");
    box.ok("cd", box.tree);
    expect([box.sh("true").stderr, box.sh("true").stderr]).toEqual([
      expect.stringContaining(`direnv allow ${box.tree}`),
      "",
    ]);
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
    expect(codex.before("Bash", { command: "make" }).input.command).not.toContain("hush");
    expect(existsSync(`${codex.root}/ran`)).toBe(false);
    expect(codex.shell("echo $DB").stdout).toBe("hush\n");
  });

  test("Codex's command is left as it is where the file is blocked, or the host has it loaded", () => {
    const codex = project(new CodexStandIn());
    codex.write("ws/.envrc", "export DB=main");
    const blocked = codex.before("Bash", { command: "make" });
    expect([blocked.input.command, JSON.stringify(blocked)]).toEqual(["make", expect.stringContaining("direnv allow")]);
    codex.envrc(codex.ws, "export DB=main");
    const isLeft = (command) => codex.before("Bash", { command }).input.command === command;
    expect(["ls", "git status && sed -n 1p a | head"].filter(isLeft)).toHaveLength(2);
    expect(["which make", "echo $DB", "git push", "find . -exec make {} +"].filter(isLeft)).toEqual([]);
    Object.assign(codex.env, JSON.parse(codex.call(["direnv", "export", "json"]).stdout));
    expect(codex.before("Bash", { command: "make" }).input.command).toBe("make");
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

  test.each(["", 'eval "$(MISE_OFFLINE=1 mise hook-env -s bash)";'])(
    "withdrawn trust unloads a file, after %j",
    (opening) => {
      const box = withMise();
      box.mise("trust");
      const show = "cdsh -c 'echo ${DB-unset}'";
      const { stdout } = box.call(["bash", "-c", `${opening} ${show}; sleep 0.02; mise trust --untrust >&2; ${show}`]);
      expect(stdout).toBe("1\nunset\n");
    },
  );

  test.each(["its own copy", "the main checkout's file"])("a worktree that mise ignores does not get %s", (which) => {
    const box = withMise();
    box.mise("trust");
    if (which === "its own copy") box.write("tree/mise.toml", readFileSync(`${box.ws}/mise.toml`));
    box.ok("cd", box.tree);
    expect(box.value("DB")).toBe("1");
    box.call(["mise", "trust", "--ignore", box.tree], { cwd: box.tree });
    expect(box.value("DB")).toBe("unset");
  });

  test.each(["--ignore", "--untrust"])("`mise trust %s` in the main checkout unloads a worktree's copy", (flag) => {
    const box = withMise();
    box.mise("trust");
    box.write("tree/mise.toml", readFileSync(`${box.ws}/mise.toml`));
    box.ok("cd", box.tree);
    for (const _ of [1, 2]) expect(box.value("DB")).toBe("1");
    box.mise("trust", flag);
    expect(box.value("DB")).toBe("unset");
  });

  test("a file may need inherited variables, and that opens no way past an untrusted one", () => {
    const box = withMise();
    box.write("ws/mise.toml", '[env]\nDB = "{{env.NEED}}"\nKEY = { required = true }\n');
    box.mise("trust");
    Object.assign(box.env, { NEED: "a", KEY: "k", CI: "true" });
    expect(box.value("DB")).toBe("a");
    box.write("ws/sub/mise.toml", '[env]\nDB = "sub"\n');
    expect(box.sh("cd sub && echo $DB")).toMatchObject({
      stdout: "a\n",
      stderr: expect.stringContaining("mise trust"),
    });
  });

  test("each directory gets the Node of its own .nvmrc, and follows a new .miserc.toml", () => {
    const box = withMise();
    box.mise("trust");
    box.write("home/.config/mise/config.toml", '[settings]\nidiomatic_version_file_enable_tools = ["node"]\n');
    for (const version of ["20.0.0", "22.0.0"])
      box.write(`home/.local/share/mise/installs/node/${version}/bin/node`, "");
    const node = (place) => /node\/(\d+)/.exec(box.ok("-c", `cd ${place} && echo $PATH`))?.[1];
    box.write("ws/.nvmrc", "20.0.0\n");
    box.write("tree/.nvmrc", "22.0.0\n");
    expect([box.ws, box.tree, box.sub].map(node)).toEqual(["20", "22", "20"]);
    box.write("ws/sub/.nvmrc", "22.0.0\n");
    expect(node(box.sub)).toBe("22");
    box.write("ws/mise.test.toml", '[env]\nDB = "test"\n');
    expect(box.value("DB")).toBe("1");
    box.write("ws/.miserc.toml", 'env = ["test"]\n');
    expect(box.value("DB")).toBe("test");
  });

  test("a worktree gets the main checkout's local file, and what lies above that checkout", () => {
    const box = withMise();
    const main = box.mkdir("work/shop");
    box.call(["git", "clone", "-q", box.ws, main]);
    box.call(["git", "worktree", "add", "-q", "../../pool/fix"], { cwd: main });
    const files = {
      "work/mise.toml": '[env]\nOWNER = "work"\nDB = "work"\n',
      "work/shop/mise.local.toml": '[env]\nLOCAL = "{{config_root}}"\n',
      "pool/fix/mise.toml": '[env]\nDB = "fix"\nLOCAL = "none"\n',
    };
    for (const [path, text] of Object.entries(files)) box.mise("trust", box.write(path, text));
    expect(box.ok("-c", `cd ${box.root}/pool/fix && echo $OWNER $DB $LOCAL`)).toBe(`work fix ${box.root}/pool/fix`);
  });

  test("a file above the main checkout is found by a relative path, beside the worktree's own .env", () => {
    const box = withMise();
    const tree = `${box.root}/pool/second`;
    box.git("worktree", "add", "-q", tree);
    box.write("common.env", "DB=development");
    for (const folder of [box.ws, tree]) {
      box.write(`${folder}/mise.toml`, '[env]\n_.file = ["../common.env", ".env"]\nAT = "{{config_root}}"\n');
      box.write(`${folder}/.env`, `OWN=${folder === tree ? "tree" : "main"}`);
    }
    box.mise("trust");
    box.ok("cd", tree);
    expect(box.ok("-c", "echo $DB $OWN $AT", { env: { DB: "production" } })).toBe(`development tree ${tree}`);
  });

  test("withdrawn trust holds in the main checkout and its worktrees, though another copy is trusted", () => {
    const box = withMise();
    box.git("worktree", "add", "-q", "../second");
    const text = '[env]\nDB = "{{config_root}}"\n';
    const [main, tree] = ["ws", "tree", "second"].map((folder) => box.write(`${folder}/mise.toml`, text));
    const places = [box.ws, `${box.root}/second`];
    const seen = () => places.map((place) => box.ok("-c", `cd ${place} && echo \${DB-unset}`));
    for (const file of [tree, main]) box.mise("trust", file);
    expect(seen()).toEqual(places);
    box.mise("trust", "--untrust", main);
    expect(seen()).toEqual(["unset", "unset"]);
  });

  test("a copy of a trusted file loads, and mise's list is left alone", () => {
    const box = withMise();
    box.git("worktree", "add", "-q", "../second");
    const text = '[env]\nDB = "{{config_root}}"\n';
    const second = dirname(box.write("second/mise.toml", text));
    box.mise("trust", box.write("tree/mise.toml", text));
    box.ok("cd", second);
    expect([box.value("DB"), box.call(["mise", "env"], { cwd: second }).code]).toEqual([second, 1]);
  });

  test("Codex's command is left as it is with only global files, or where the host has mise's loaded", () => {
    const codex = project(new CodexStandIn());
    symlinkSync(MISE, `${codex.bin}/mise`);
    codex.write("home/.config/mise/config.toml", '[env]\nGLOBAL = "1"\n');
    const isLeft = () => codex.before("Bash", { command: "make" }).input.command === "make";
    const seen = [isLeft()];
    codex.write("ws/mise.toml", '[env]\nDB = "1"\n');
    seen.push(isLeft());
    const activate = 'export MISE_OFFLINE=1; mise trust; eval "$(mise hook-env -s bash)"; env -0';
    const variables = codex.call(["bash", "-c", activate]).stdout.split("\0").slice(0, -1);
    Object.assign(codex.env, Object.fromEntries(variables.map((each) => each.split(/=(.*)/s, 2))));
    expect([...seen, isLeft()]).toEqual([true, false, true]);
    expect(codex.shell(`cd ${codex.other} && echo $GLOBAL \${DB-unset}`).stdout).toBe("1 unset\n");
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

  test("a package installed in editable mode is imported from the worktree, never from the main checkout [slow]", () => {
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

  test("an environment outside the project, as Poetry makes, imports the worktree's package [slow]", () => {
    const box = project();
    install(box, box.ws);
    box.write("tree/src/shop.py", "");
    renameSync(`${box.ws}/.venv`, `${box.home}/shop-py3`);
    Object.assign(box.env, { VIRTUAL_ENV: `${box.home}/shop-py3`, PATH: `${box.home}/shop-py3/bin:${box.env.PATH}` });
    const imported = (place) => box.ok("-c", `cd ${place} && python3 -Bc 'import shop; print(shop.__file__)'`);
    expect([box.ws, box.tree].map(imported)).toEqual([`${box.ws}/src/shop.py`, `${box.tree}/src/shop.py`]);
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

test("an environment outside the project gets the worktree's folders for its editable installs", () => {
  const box = project();
  box.write("home/env/lib/python3.12/site-packages/shop.pth", `${box.ws}/src\n`);
  box.env.VIRTUAL_ENV = `${box.home}/env`;
  box.ok("cd", box.tree);
  expect(box.value("PYTHONPATH")).toBe(`${box.tree}/src`);
});

test("with the setting off, leaving an inherited venv's checkout gets one line", () => {
  const box = new Scratch();
  const tree = box.worktree();
  box.write("home/.config/cdsh/config.toml", "environment = false");
  box.env.VIRTUAL_ENV = `${box.ws}/.venv`;
  const lines = ["sub", tree, box.mkdir("tree/a"), box.ws].map((place) =>
    box.sh(`cd ${place}`).stderr.includes(".venv"),
  );
  expect(lines).toEqual([false, true, false, false]);
});
