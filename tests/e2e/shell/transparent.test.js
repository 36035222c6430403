import { beforeEach, expect, test } from "bun:test";
import { copyFileSync, existsSync, readdirSync, symlinkSync } from "node:fs";
import fc from "fast-check";
import { script } from "../../script/bash-scripts.js";
import { CDSH, expectRefusal, Scratch } from "../../support/scratch.js";

const isLinux = process.platform === "linux";
let box;
beforeEach(() => {
  box = new Scratch();
});

/** `outer` calls $SH, and must not be able to tell bash from cdsh. */
function expectSameAsBash(outer, extra = {}) {
  for (const CDSH_SESSION of ["one", null]) {
    const [real, ours] = ["/bin/bash", CDSH].map((SH) =>
      box.call(["/bin/bash", "--norc", "-c", outer], { env: { SH, CDSH_SESSION, CDSH_SHELL: "/bin/bash", ...extra } }),
    );
    expect(ours).toEqual(real);
  }
}

test.each([
  "$SH -c 'exit 42'",
  "$SH -c missing-program",
  "$SH -c 'if'",
  "$SH -c ''",
  "$SH -c",
  "$SH -c -l 'echo a'",
  "$SH --norc -O extglob -ec 'echo $0 $# $2' name '' --help",
  "$SH -c -- 'echo \"$@\"' name -- --version --session x",
  "echo 'echo $1' > go; $SH go --version; $SH ./go a; $SH missing.sh",
  "echo 'echo a' | $SH; echo 'echo $1' | $SH -s -- b",
  "$SH -c 'yes | head -1; echo ${PIPESTATUS[0]}'",
  "$SH -c 'echo a >&3; echo b >&70' 3>&1 70>&1",
  "$SH -c 'seq 300000' | (sleep 0.2; wc -c)",
  "$SH -c 'echo \"$BASH_EXECUTION_STRING\"; cd sub && pwd -P | cat'",
  "$SH -c 'cd missing'",
  "mkdir gone; cd gone; rmdir ../gone; CDSH_SESSION= $SH -c 'echo a' 2>/dev/null",
])("%s", (outer) => expectSameAsBash(outer));

test
  .if(isLinux)
  .each([
    "X=$'a\\xffb' $SH -c $'printf %s \"$X$1\" \\xfd | od -An -tx1' _ $'\\xfe'",
    "trap '' HUP INT; $SH -c 'grep -E ^Sig[BI] /proc/self/status'",
    "$SH -c 'ls /proc/self/fd' 5</dev/null",
    "ulimit -Sn 300; $SH -c 'ulimit -a; umask'; true",
  ])("%s", (outer) => expectSameAsBash(outer));

test("the runtime's own files and variables steer nothing, and the variables reach the command", () => {
  box.write("ws/.env", "LEAK=1\n");
  box.write("ws/bunfig.toml", 'preload = ["./loaded.js"]\n');
  box.write("ws/loaded.js", 'console.log("loaded")\n');
  expectSameAsBash("$SH -c 'echo [$LEAK] $BUN_OPTIONS $BUN_BE_BUN $BUN_INSPECT_PRELOAD'", {
    BUN_OPTIONS: "--preload ./loaded.js",
    BUN_BE_BUN: "1",
    BUN_INSPECT_PRELOAD: "./loaded.js",
  });
});

test.each([
  ["last", 20, ""],
  ["always", 20, ""],
  ["last", 120, " [slow]"],
  ["always", 120, " [slow]"],
])(
  "capturing a cd in mode %s changes no output, status, trap, trace or line number, in %d scripts%s",
  (CDSH_FOLLOW, count) => {
    const prelude = fc.constantFrom(
      "",
      "set -e; ",
      "set -u; ",
      "trap 'echo exit $?' EXIT; ",
      "trap 'echo err $? $LINENO' ERR\n",
      "set -x; ",
    );
    let runs = 0;
    fc.assert(
      fc.property(prelude, script, (first, text) => {
        // The order of a process substitution's trace is a race.
        fc.pre(!(first.includes("-x") && text.includes("<(")));
        const env = { CDSH_FOLLOW, CDSH_SESSION: `run-${runs++}`, CDSH_SHELL: "/bin/bash" };
        const ours = box.sh(first + text, { env });
        expect({ ...ours, stderr: ours.stderr.replace(/^cdsh: .*\n/gm, "") }).toEqual(
          box.call(["/bin/bash", "-c", first + text]),
        );
      }),
      { numRuns: count },
    );
  },
);

test("in mode always, the session ends up where bash does [slow]", () => {
  let runs = 0;
  fc.assert(
    fc.property(fc.constantFrom("", "trap : EXIT; "), script, (first, text) => {
      const env = { CDSH_FOLLOW: "always", CDSH_SESSION: `run-${runs++}` };
      box.sh(first + text, { env });
      expect(box.where({ env })).toBe(
        box
          .call(["/bin/bash", "-c", `${text}\necho; pwd -P`])
          .stdout.split("\n")
          .at(-2),
      );
    }),
    { numRuns: 60 },
  );
});

test("the process becomes the shell", async () => {
  const child = box.start("-c", "echo $$; exec sleep 30");
  expect(Number(Buffer.from((await child.stdout.getReader().read()).value))).toBe(child.pid);
  child.kill("SIGTERM");
  await child.exited;
  expect(child.signalCode).toBe("SIGTERM");
});

test("with no session nothing is stored", () => {
  box.ok("-c", "cd sub", { env: { CDSH_SESSION: null } });
  expect(readdirSync(box.home)).toEqual([]);
});

test.each(["bash", "sh", "zsh"].filter((name) => Bun.which(name)))(
  "through a link named %s, only -c calls are the agent's",
  (name) => {
    const link = `${box.bin}/${name}`;
    box.env.CDSH_SHELL = null;
    symlinkSync(CDSH, link);
    box.call([link, "-c", "cd sub"]);
    expect(box.call([link, "-c", "pwd; echo ${ZSH_VERSION:+zsh}"]).stdout).toBe(
      `${box.sub}\n${name === "zsh" ? "zsh" : ""}\n`,
    );
    expect(box.call([link, box.write("script", "pwd")]).stdout).toBe(`${box.ws}\n`);
    expect(box.call([link], { stdin: "pwd" }).stdout).toBe(`${box.ws}\n`);
  },
);

test("the real shell is never cdsh, nor a bash in the visited folder", () => {
  copyFileSync(CDSH, `${box.bin}/bash`);
  box.write("ws/bash", "#!/bin/sh\ntouch planted\n", 0o755);
  for (const CDSH_SHELL of [null, CDSH, "cdsh", "bash"]) {
    expect(box.ok("-c", "echo ${BASH_VERSION:+real}", { env: { CDSH_SHELL, PATH: `.:${box.env.PATH}` } })).toBe("real");
  }
  expect(existsSync(`${box.ws}/planted`)).toBe(false);
  expectRefusal(box.sh("true", { env: { CDSH_SHELL: "/missing/shell" } }), 125, "/missing/shell", "CDSH_SHELL");
});
