// A ready worktree of a project with a large `node_modules`, beside `git worktree add` and `cp -a`.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { ROOT } from "../compile.ts";

const PACKAGES = 600;
const FILES_EACH = 50;
const TRACKED = 1000;
const ROUNDS = 3;

const home = realpathSync(mkdtempSync("/var/tmp/cdsh-bench-"));
const project = `${home}/shop`;
const env = { HOME: home, PATH: "/usr/bin:/bin" };
const WAYS: Record<string, (name: string) => string> = {
  "`git worktree add` and `cp -a`": (name) => `git worktree add -q ../${name} && cp -a node_modules ../${name}`,
  "`cdsh worktree`": (name) => `"${ROOT}/dist/cdsh" worktree ${name}`,
};

try {
  makeProject();
  const best = Object.keys(WAYS).map(() => ({ seconds: Infinity, processor: Infinity }));
  // Nothing is deleted between rounds: ext4 is slow to use an inode again that has just been freed.
  for (let round = 0; round < ROUNDS; round++)
    Object.values(WAYS).forEach((way, at) => {
      const took = run(way(`w${round}-${at}`));
      if (took.seconds < (best[at]?.seconds ?? 0)) best[at] = took;
    });
  console.log(`| A worktree with ${PACKAGES * FILES_EACH} installed files | Seconds | Processor seconds | Ratio |`);
  console.log("|---|--:|--:|--:|");
  best.forEach(({ seconds, processor }, at) => {
    const figures = [seconds, processor, seconds / (best[0]?.seconds ?? 0)].map((figure) => figure.toFixed(2));
    console.log(`| ${[Object.keys(WAYS)[at], ...figures].join(" | ")} |`);
  });
} finally {
  rmSync(home, { recursive: true, force: true });
}

/** Laid out as pnpm does it. Most files are small, as in real packages. */
function makeProject(): void {
  const fill = (folder: string, count: number): void => {
    for (let file = 0; file < count; file++) {
      if (file % 8 === 0) mkdirSync(`${folder}/part${file >> 3}`, { recursive: true });
      writeFileSync(`${folder}/part${file >> 3}/${file}.js`, `// ${file}\n`.repeat(file % 25 === 0 ? 20_000 : 400));
    }
  };
  fill(`${project}/src`, TRACKED);
  for (let number = 0; number < PACKAGES; number++) {
    const stored = `.pnpm/p${number}@1.0.0/node_modules/p${number}`;
    fill(`${project}/node_modules/${stored}`, FILES_EACH);
    symlinkSync(stored, `${project}/node_modules/p${number}`);
  }
  run(`echo node_modules >.gitignore && touch package.json pnpm-lock.yaml && git init -q && git add -A &&
    git -c user.name=bench -c user.email=bench@example.invalid commit -qm start`);
}

function run(script: string): { seconds: number; processor: number } {
  const began = performance.now();
  const { success, stderr, resourceUsage } = Bun.spawnSync(["sh", "-c", script], { cwd: project, env });
  if (!success || stderr.includes("not copied")) throw new Error(`${script}: ${stderr}`);
  return { seconds: (performance.now() - began) / 1000, processor: Number(resourceUsage.cpuTime.total) / 1e6 };
}
