// What undo adds to a call, beside one snapshot by other means. They take turns, so that load weighs on all alike.
// `--copy DIR` measures a copy of a real checkout. With jj on PATH, or in JJ, that is compared too.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, resolve } from "node:path";
import { parseArgs } from "node:util";
import { commitManyFiles } from "../../tests/support/large-checkout.js";
import { ROOT } from "../compile.ts";
import { dropFromPageCache, type Launch, medianTimes, timerFor } from "./spawn-timer.ts";

const { values: options } = parseArgs({
  options: {
    files: { type: "string", multiple: true, default: ["1000", "10000", "100000"] },
    copy: { type: "string", multiple: true },
    rounds: { type: "string", default: "20" },
    binary: { type: "string", default: `${ROOT}/dist/cdsh` },
  },
});
const JJ = process.env.JJ ?? Bun.which("jj");
const EDIT = "date +%N > notes";

dropFromPageCache(options.binary);
console.log(`In ms, as medians of ${options.rounds} rounds`);
console.table(Object.fromEntries((options.copy ?? options.files).map((source) => [basename(source), measure(source)])));

function measure(source: string): Record<string, number> {
  const home = realpathSync(mkdtempSync(`${tmpdir()}/cdsh-bench-`));
  const env = { HOME: home, PATH: "/usr/bin:/bin", LANG: "C.UTF-8", BINARY: resolve(options.binary), JJ: JJ ?? "" };
  const script = (text: string): Launch => ({ argv: ["/bin/sh", "-ec", text], env, cwd: `${home}/shop` });
  const once = (text: string): number => timerFor(script(text))();
  try {
    mkdirSync(`${home}/shop`);
    mkdirSync(`${home}/off/cdsh`, { recursive: true });
    writeFileSync(`${home}/off/cdsh/config.toml`, "undo = false\n");
    writeFileSync(`${home}/.gitconfig`, "[user]\nname = t\nemail = t@example.invalid\n[gc]\nauto = 0\n");
    if (options.copy) Bun.spawnSync(["cp", "-a", `${resolve(source)}/.`, `${home}/shop`]);
    else {
      once("git init -q; git commit -qm start --allow-empty");
      commitManyFiles(`${home}/shop`, Number(source), { env });
    }
    once("git status; sleep 1; git status; git clone -q --bare --shared . ~/shadow; cp .git/index ~/shadow");
    if (JJ) once('cp -a . ~/jj; cd ~/jj; "$JJ" git init');
    const [on, off] = [hooked(home), `export XDG_CONFIG_HOME=~/off CDSH_HOME=~/off/state; ${hooked(home)}`];
    const first = once(on) - once(off);
    const times = medianTimes(
      {
        on: script(on),
        off: script(off),
        edit: script(EDIT),
        "git status": script(`${EDIT}; git status --short`),
        "shadow git": script(`${EDIT}; export GIT_DIR=~/shadow GIT_WORK_TREE=.; git add -A; git write-tree`),
        ...(JJ && { jj: script(`cd ~/jj; ${EDIT}; "$JJ" debug snapshot`) }),
      },
      Number(options.rounds),
    );
    const over = (name: string, base: string): number => round((times.get(name) ?? 0) - (times.get(base) ?? 0));
    const peers = [...times.keys()].slice(3).map((name) => [name, over(name, "edit")]);
    return { "undo adds": over("on", "off"), ...Object.fromEntries(peers), "first checkpoint": round(first) };
  } finally {
    // The recorder ends when its checkout is gone, and may write until then.
    rmSync(`${home}/shop`, { recursive: true, force: true });
    rmSync(home, { recursive: true, force: true, maxRetries: 10 });
  }
}

/** A host's two hooks around a program that cdsh does not know, and that changes one file. */
function hooked(home: string): string {
  const call = {
    session: "one",
    workspace: `${home}/shop`,
    pid: process.pid,
    tool: "bash",
    input: { command: "./build" },
  };
  const [before, after] = ["before-tool", "after-tool"].map((event) => {
    writeFileSync(`${home}/${event}`, JSON.stringify({ event, ...call, call: "call" }));
    return `"$BINARY" hook dsh < ~/${event}`;
  });
  return `${before}; ${EDIT}; ${after}`;
}

function round(value: number): number {
  return Number(value.toFixed(1));
}
