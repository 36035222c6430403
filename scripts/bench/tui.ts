// Times the built binary's TUI on a pseudo-terminal, from the spawn or the key to the frame in a terminal emulator.
import { mkdirSync, writeFileSync } from "node:fs";
import { sessionFile, sessionFolder } from "../../src/session/store/locations.ts";
import { newRecord } from "../../src/session/store/record.ts";
import { Demo } from "../support/demo.ts";

const SESSIONS = 5000;
const VISITS = 500;
const WORKTREES = 100;
const FILES = 200;
const RUNS = 7;
const TYPED = "service-42";

using demo = new Demo();
process.env.CDSH_HOME = `${demo.home}/.local/state/cdsh`;
fillStore();
fillRepository();

console.log(
  `${SESSIONS} sessions, ${VISITS} directories in the history, ${WORKTREES} worktrees, 120x40, ${RUNS} runs; median / worst in ms`,
);
await measure("sessions", [], ` ${SESSIONS} `);
await measure("worktrees", [], "Worktrees of", "shop");
await measure("history", ["--session", "watched"], "History of");

async function measure(view: string, args: string[], loaded: string, folder?: string): Promise<void> {
  const firstFrames: number[] = [];
  const keystrokes: number[] = [];
  for (let run = 0; run < RUNS; run++) {
    let start = performance.now();
    const terminal = demo.open(["ui", ...args], 120, 40, folder);
    await terminal.see("service-");
    firstFrames.push(performance.now() - start);
    await terminal.see(loaded);
    for (let length = 1; length <= TYPED.length; length++) {
      await Bun.sleep(60);
      start = performance.now();
      terminal.type(TYPED.charAt(length - 1));
      await terminal.see(`> ${TYPED.slice(0, length)}`);
      keystrokes.push(performance.now() - start);
    }
    await terminal.close();
  }
  console.log(`${view.padEnd(9)} first frame ${summary(firstFrames)}   keystroke ${summary(keystrokes)}`);
}

function summary(times: number[]): string {
  const sorted = times.toSorted((a, b) => a - b);
  return [sorted[sorted.length >> 1], sorted.at(-1)].map((time) => time?.toFixed(0).padStart(3)).join(" / ");
}

/** Each branch has a commit. The keys are typed while the worktrees are still being read. */
function fillRepository(): void {
  const git = "git -c user.name=demo -c user.email=demo@example.invalid";
  demo.run(
    "shop",
    `git init -q -b main; for n in $(seq ${FILES}); do echo $n > file-$n; done; git add -A; ${git} commit -qm start
    for n in $(seq ${WORKTREES}); do
      git worktree add -q -b service-$n ../trees/$n; echo more >> ../trees/$n/file-$n; ${git} -C ../trees/$n commit -qam work
    done`,
  );
}

/** All of them count as active, which is the worst case. */
function fillStore(): void {
  const at = new Date().toISOString();
  const visits: string[] = [];
  for (let index = 0; index < SESSIONS; index++) {
    const id = index === 0 ? "watched" : crypto.randomUUID();
    const workspace = `${demo.home}/project-${index % 50}`;
    const directory = `${workspace}/packages/service-${index % VISITS}`;
    mkdirSync(directory, { recursive: true });
    mkdirSync(sessionFolder(id), { recursive: true });
    const record = { ...newRecord(id, "claude", workspace), override: { directory, checkout: null } };
    writeFileSync(sessionFile(id, "record"), JSON.stringify(record));
    if (index < VISITS) visits.push(JSON.stringify({ directory, at }));
  }
  writeFileSync(sessionFile("watched", "history"), visits.join("\n"));
}
