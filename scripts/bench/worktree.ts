// A ready worktree, beside `git worktree add` and the usual way to get its dependencies. pnpm and uv are used if they are
// on PATH, and pnpm downloads this project's own dependencies once.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { ROOT } from "../compile.ts";

const TRACKED = 1000;
const ROUNDS = 5;

interface Project {
  name: string;
  needs: string[];
  folder: string;
  install(project: string): void;
  /** Run in a worktree that git has just made. */
  usual: string;
}

const PROJECTS: Project[] = [
  {
    name: "npm, this project's packages",
    needs: [],
    folder: "node_modules",
    install: (project) => run(project, `cp "${ROOT}"/package*.json . && cp -a "${ROOT}/node_modules" .`),
    usual: 'cp -a "$MAIN/node_modules" .',
  },
  {
    name: "npm, generated packages",
    needs: [],
    folder: "node_modules",
    install: (project) => {
      for (let number = 0; number < 600; number++) fill(`${project}/node_modules/p${number}`, 50, "js");
    },
    usual: 'cp -a "$MAIN/node_modules" .',
  },
  {
    name: "pnpm, this project's packages",
    needs: ["pnpm"],
    folder: "node_modules",
    install: (project) => run(project, `cp "${ROOT}/package.json" . && pnpm install --ignore-scripts`),
    usual: "pnpm install --offline --frozen-lockfile --ignore-scripts",
  },
  {
    name: "uv, generated packages",
    needs: ["uv", "python3"],
    folder: ".venv",
    install: installWheels,
    usual: "uv sync --offline --frozen",
  },
];

const home = realpathSync(mkdtempSync("/var/tmp/cdsh-bench-"));
const inherited = Object.entries(process.env).filter(([name]) => !/^(CDSH|XDG|GIT|UV)_/.test(name));
const env = { ...Object.fromEntries(inherited), HOME: home };

try {
  console.log("| Project | Files | Usual way | Seconds | MB | cdsh, seconds | MB | Ratio | Of processor time |");
  console.log("|---|--:|---|--:|--:|--:|--:|--:|--:|");
  for (const [number, project] of PROJECTS.entries()) {
    if (project.needs.every((program) => Bun.which(program))) measure(project, `${home}/shop${number}`);
    else console.log(`| ${project.name} | not measured: it needs ${project.needs.join(" and ")} |`);
  }
} finally {
  rmSync(home, { recursive: true, force: true });
}

function measure({ name, folder, install, usual }: Project, main: string): void {
  fill(`${main}/src`, TRACKED, "js");
  install(main);
  run(
    main,
    `echo ${folder} >.gitignore && git init -q && git add -A && git -c user.name=b -c user.email=b@example.invalid commit -qm start`,
  );
  const ways = [
    (branch: string) =>
      `MAIN=$PWD; git worktree add -q "$MAIN-${branch}" && cd "$MAIN-${branch}" && { ${usual}; } >&2 && pwd`,
    (branch: string) => `"${ROOT}/dist/cdsh" worktree ${branch}`,
  ];
  // Nothing is deleted between rounds: ext4 is slow to use an inode again that has just been freed.
  const rounds = Array.from({ length: ROUNDS }, (_, round) => ways.map((way, at) => run(main, way(`w${round}-${at}`))));
  const [theirs, ours] = ways.map((_, at) => {
    const runs = rounds.map((round) => round[at] as ReturnType<typeof run>);
    // `du` counts a linked file where it first meets it.
    const sizes = run(main, `du -sk ${folder} "${runs[0]?.output}/${folder}"`).output.split("\n");
    const least = (measure: "seconds" | "processor"): number => Math.min(...runs.map((each) => each[measure]));
    return {
      seconds: least("seconds"),
      processor: least("processor"),
      megabytes: Number.parseInt(sizes[1] ?? "", 10) / 1024,
    };
  }) as [Figures, Figures];
  const cells = [
    name,
    run(main, `find ${folder} -type f | wc -l`).output,
    `\`${usual.split(" ", 2).join(" ")}\``,
    ...[theirs, ours].flatMap(({ seconds, megabytes }) => [seconds.toFixed(2), megabytes.toFixed(1)]),
    ...[ours.seconds / theirs.seconds, ours.processor / theirs.processor].map((ratio) => ratio.toFixed(2)),
  ];
  console.log(`| ${cells.join(" | ")} |`);
}

type Figures = Record<"seconds" | "processor" | "megabytes", number>;

/** Most files are small, as in real packages. */
function fill(folder: string, count: number, extension: string): void {
  for (let file = 0; file < count; file++) {
    if (file % 8 === 0) mkdirSync(`${folder}/part${file >> 3}`, { recursive: true });
    writeFileSync(
      `${folder}/part${file >> 3}/${file}.${extension}`,
      `"${file}"\n`.repeat(file % 25 === 0 ? 20_000 : 400),
    );
  }
}

function installWheels(project: string): void {
  const names = Array.from({ length: 60 }, (_, number) => `p${number}`);
  mkdirSync(`${home}/wheels`);
  for (const name of names) {
    const [source, info] = [`${home}/sources/${name}`, `${name}-1.0.dist-info`];
    fill(`${source}/${name}`, 200, "py");
    mkdirSync(`${source}/${info}`);
    writeFileSync(`${source}/${info}/METADATA`, `Metadata-Version: 2.1\nName: ${name}\nVersion: 1.0\n`);
    writeFileSync(`${source}/${info}/WHEEL`, "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
    run(
      source,
      `find * -type f | sed 's/$/,,/' >../RECORD && mv ../RECORD ${info} && python3 -m zipfile -c ../../wheels/${name}-1.0-py3-none-any.whl *`,
    );
  }
  const settings = `[tool.uv]\nno-index = true\nfind-links = ["${home}/wheels"]\n`;
  writeFileSync(
    `${project}/pyproject.toml`,
    `[project]\nname = "shop"\nversion = "1"\ndependencies = ${JSON.stringify(names)}\n${settings}`,
  );
  run(project, "uv sync --offline");
}

function run(cwd: string, script: string): { output: string; seconds: number; processor: number } {
  const began = performance.now();
  const { success, stdout, stderr, resourceUsage } = Bun.spawnSync(["sh", "-c", script], { cwd, env });
  if (!success || /not copied|does not match/.test(`${stderr}`)) throw new Error(`${script}: ${stdout}${stderr}`);
  const seconds = (performance.now() - began) / 1000;
  return { output: stdout.toString().trim(), seconds, processor: Number(resourceUsage.cpuTime.total) / 1e6 };
}
