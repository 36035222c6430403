// Times `cdsh worktree list` against a shell loop of `git status` and `git rev-list` over the same worktrees.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { ROOT } from "../compile.ts";
import { timerFor } from "./spawn-timer.ts";

const WORKTREES = 20;
const RUNS = 15;
const SIZES = [100, 1000, 5000];

/** Every branch has a commit of its own and an edit, `main` has moved on, and every fourth was squashed into it. */
const FILL = `git init -q -b main shop; cd shop
for n in $(seq $FILES); do [ -d d$((n % 50)) ] || mkdir d$((n % 50)); echo $n > d$((n % 50))/$n; done
git add -A; git commit -qm files
for n in $(seq ${WORKTREES}); do
  git worktree add -q ../w$n; echo work > ../w$n/d$n/$n; git -C ../w$n commit -qam work; echo edit > ../w$n/draft
  if ((n % 4)); then echo $n >> later; git add later; else git merge -q --squash w$n; fi; git commit -qm later
done
sleep 1; for tree in . ../w*; do git -C $tree status; done`;
const LOOP =
  "for tree in . ../w*; do git -C $tree status --porcelain; git -C $tree rev-list --left-right --count main...HEAD; done";

console.log(`${WORKTREES} worktrees, median of ${RUNS} runs\n`);
console.log("| Files | Shell loop, ms | `cdsh worktree list`, ms | Ratio |\n|--:|--:|--:|--:|");
for (const files of SIZES) {
  const home = realpathSync(mkdtempSync("/var/tmp/cdsh-bench-"));
  try {
    const env = {
      HOME: home,
      PATH: "/usr/bin:/bin",
      FILES: String(files),
      EMAIL: "bench@example.invalid",
      GIT_AUTHOR_NAME: "bench",
      GIT_COMMITTER_NAME: "bench",
    };
    const filled = Bun.spawnSync(["bash", "-ec", FILL], { cwd: home, env });
    if (!filled.success) throw new Error(filled.stderr.toString());
    const commands = [
      ["/bin/bash", "-c", LOOP],
      [`${ROOT}/dist/cdsh`, "worktree", "list"],
    ];
    const timers = commands.map((argv) => timerFor({ argv, env, cwd: `${home}/shop` }));
    const runs = Array.from({ length: RUNS }, () => timers.map((time) => time()));
    const [loop = 0, own = 0] = timers.map((_, at) => runs.map((run) => run[at] ?? 0).sort((a, b) => a - b)[RUNS >> 1]);
    console.log(`| ${files} | ${loop.toFixed(0)} | ${own.toFixed(0)} | ${(own / loop).toFixed(2)} |`);
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
