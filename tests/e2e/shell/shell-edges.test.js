import { beforeEach, describe, expect, test } from "bun:test";
import { existsSync, readFileSync, renameSync, utimesSync } from "node:fs";
import { sessionFolder } from "../../../src/session/store/locations.ts";
import { CDSH, expectRefusal, Scratch, until } from "../../support/scratch.js";

const SHELLS = ["bash", "zsh"].filter((name) => Bun.which(name));
const ALWAYS = { env: { CDSH_FOLLOW: "always" } };

let box;
beforeEach(() => {
  box = new Scratch();
});

const recordFile = (id = "one") => `${box.state}/sessions/${sessionFolder(id).slice(-32)}/session.json`;
const stays = () => `the session stays in ${box.ws}\n`;

describe.each(SHELLS)("in %s", (shell) => {
  beforeEach(() => {
    box.env.CDSH_SHELL = shell;
  });

  test("the last program of a command replaces the shell, so that signals reach it", () => {
    const command = `cd ${box.sub} && sh -c 'echo $$ $0' $$`;
    const isReplaced = ({ stdout }) => new Set(stdout.trim().split(" ")).size === 1;
    expect(isReplaced(box.sh(command, ALWAYS))).toBe(isReplaced(box.call([shell, "-c", command])));
    expect(box.where()).toBe(box.sub);
  });

  test("a command grows by the same amount however long it is, and reports once", () => {
    const variable = shell === "zsh" ? "ZSH_EXECUTION_STRING" : "BASH_EXECUTION_STRING";
    const growth = (rounds) => {
      const command = `echo \${#${variable}}\n${`cd ${box.sub}; cd ${box.deep}; "$T"\n`.repeat(rounds)}cd ${box.mkdir(`r${rounds}`)}`;
      const { stdout, stderr } = box.sh(command, { env: { ...ALWAYS.env, T: "true" } });
      expect(stderr).toBe(`cdsh: now in ${box.root}/r${rounds}\n`);
      return Number(stdout) - command.length;
    };
    expect(Math.abs(growth(400) - growth(2))).toBeLessThan(5);
  });

  test("a start-up file that changes directory does not take the command along", () => {
    for (const name of [".profile", ".zshenv"]) box.write(`home/${name}`, "cd ~\ncd() { echo hijacked; }\n");
    box.ok("cd", "sub");
    expect(box.cdsh("-lc", "pwd")).toEqual({ code: 0, stdout: `${box.sub}\n`, stderr: "" });
  });

  test("a closing function from a start-up file is said to move nothing", () => {
    for (const name of [".profile", ".zshenv"]) box.write(`home/${name}`, "wt() { cd sub; }\nhello() { echo hi; }\n");
    expect(box.cdsh("-lc", "wt switch").stderr).toEndWith(stays());
    expect(box.cdsh("-lc", "hello").stderr).toBe("");
  });

  test.each(['cd "$OLDPWD"', "cd ~-", "cd -"])("%s goes back", (command) => {
    box.ok("-c", "cd sub");
    box.ok("-c", command);
    expect(box.where()).toBe(box.ws);
  });

  test.each(["umask 777", "exec 2>&-", "set -C", "IFS=1"])("%s before a closing cd spoils nothing", (setting) => {
    expect(box.sh(`${setting}; cd sub`).code).toBe(0);
    box.ok("-c", "cd deep");
    expect(box.where()).toBe(box.deep);
  });

  test.each(["ulimit -v 200000", "ulimit -v 2000000", "ulimit -f 0", "ulimit -n 16"])(
    "after %s a cd is saved, or fails in words",
    (limit) => {
      const { code, stderr } = box.sh(`${limit}; cd sub`);
      expect(stderr).toMatch(code === 0 ? /^cdsh: now in .*\n$/ : /^cdsh: the move .*was not saved(.*\n){1,3}$/);
      expect(box.where()).toBe(code === 0 ? box.sub : box.ws);
    },
  );
});

test.each([
  "cd sub && pwd",
  "go() { cd sub; }; go",
  "shopt -s expand_aliases; alias go='cd sub'\ngo",
  `: ${"x".repeat(131_000)}; cd sub`,
])("a cd that looks like a move, and is none, says so (%#)", (command) => {
  if (command.startsWith("shopt")) box.env.CDSH_SHELL = "bash";
  expect(box.sh(command)).toMatchObject({ code: 0, stderr: expect.stringContaining(stays()) });
  expect(box.where()).toBe(box.ws);
});

test("the previous directory is not touched unless the command asks for it", () => {
  box.ok("-c", "cd sub");
  expect(box.ok("-c", "env")).not.toContain(`PWD=${box.ws}\n`);
});

test("after the project is renamed, a call that ignores a cd says so", () => {
  box.ok("session", "open");
  const cwd = `${box.root}/renamed`;
  renameSync(box.ws, cwd);
  box.ok("-c", "cd sub", { cwd });
  expect(box.sh("true", { cwd }).stderr).toContain(`runs in ${cwd} and not in ${cwd}/sub`);
});

test("a pruned session that comes back is stopped, and told where it was", () => {
  box.ok("-c", "cd sub");
  utimesSync(recordFile(), 1, 1);
  expect(box.ok("session", "list", "--json")).toBe("[]");
  expectRefusal(box.sh("touch a"), 125, "pruned", `cd ${box.sub}`);
  box.ok("-c", `cd ${box.sub}`);
  expect(box.where()).toBe(box.sub);
});

test("a session that a live host has open is not pruned", () => {
  box.ok("hook", "pi", {
    stdin: JSON.stringify({ event: "open", session: "one", workspace: box.ws, pid: process.pid }),
  });
  box.ok("cd", "sub");
  utimesSync(recordFile(), 1, 1);
  box.ok("session", "list");
  expect(box.where()).toBe(box.sub);
});

test("looking records nothing", () => {
  for (const command of ["status", "history", "pwd", "context", "cd"]) box.ok(command, { cwd: box.home });
  expect(existsSync(recordFile())).toBe(false);
});

test("a guarded alias that was closed stays refused until it is named again", () => {
  box.ok("guard", "set", "--write", "sub");
  box.ok("session", "alias", "step");
  box.ok("session", "close", "--session", "step");
  expectRefusal(box.cdsh("--session", "step", "-c", "true"), 125, "closed");
  box.ok("session", "alias", "step");
  box.ok("--session", "step", "-c", "true");
});

test("the start of an adapter's id gets no guard, and a new id is said to be new", () => {
  const session = crypto.randomUUID();
  box.ok("hook", "pi", { stdin: JSON.stringify({ event: "open", session, workspace: box.ws, pid: 1 }) });
  expectRefusal(box.cdsh("guard", "set", "--write", "sub", "--session", session.slice(0, 8)), 1, session);
  expect(box.cdsh("guard", "set", "--write", "sub", "--session", "fresh").stderr).toContain("it was created");
});

test("a write that the guard will refuse is named as that", () => {
  box.ok("guard", "set", "--write", "sub");
  for (const command of ["echo x > a", "mkdir -p sub/b a", "cd sub && cp x ../a"])
    expect(box.sh(command).stderr).toContain(`cdsh: the guard does not allow writing ${box.ws}/a.`);
  expect(box.sh("touch sub/a 2>/dev/null >&2; cp /etc/passwd sub").stderr).toBe("");
});

test("a syntax error in the configuration names its line, and a value may be in any case", () => {
  box.write("home/.config/cdsh/config.toml", '# mine\n\nfollow = = "last"\nconsent = "user"\n');
  expectRefusal(box.sh("true"), 125, "line 3");
  box.write("home/.config/cdsh/config.toml", '\ufefffollow = "ALWAYS"\r\n');
  box.ok("-c", "cd sub && true");
  expect(box.where()).toBe(box.sub);
});

describe("with no id", () => {
  beforeEach(() => {
    box.env.CDSH_SESSION = null;
  });

  test("SHELL is all that an agent needs, for as long as its process lives", () => {
    const agent = () =>
      box.call(["sh", "-c", '$SHELL -c pwd; $SHELL -c "cd sub"; $SHELL -c pwd; :'], { env: { SHELL: CDSH } });
    for (const { stdout, stderr } of [agent(), agent()]) {
      expect(stdout).toBe(`${box.ws}\n${box.sub}\n`);
      expect(stderr).toContain("file tools have not followed");
    }
    expect(box.ok("session", "list", "--json")).toBe("[]");
  });

  test("a login shell is the real one, and names that in SHELL", async () => {
    const options = {
      cwd: box.ws,
      env: box.environment({ SHELL: CDSH, CDSH_SHELL: null }),
      argv0: "-cdsh",
      terminal: { data() {} },
    };
    const shell = Bun.spawn([CDSH], options);
    shell.terminal.write('echo "$SHELL" > said; exit\n');
    await until(() => shell.exitCode !== null, "the shell's end");
    expect(readFileSync(`${box.ws}/said`, "utf8")).toMatch(/\/bash\n$/);
  });

  test("--workdir holds, and nothing is stored", () => {
    expect(box.ok("--workdir", "sub", "-c", "pwd")).toBe(box.sub);
    expectRefusal(box.cdsh("--workdir", "missing", "-c", "pwd"), 125, "missing");
    expect(existsSync(box.state)).toBe(false);
  });

  test("under run, the workspace is where it started, and a script's own calls move nothing", () => {
    box.write("ws/build.sh", "bash -c 'cd sub'; bash -c pwd; :\n");
    const agent = '(cd sub; $SHELL -c true); sh build.sh; $SHELL -c "cd sub/deep"; $SHELL -c pwd; :';
    expect(box.ok("run", "--", "sh", "-c", agent)).toBe(`${box.ws}\n${box.deep}`);
  });
});
