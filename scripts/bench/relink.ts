// Relinks a sixth of a host's conversations, in a store and in one ten times as large.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { projectKey as claudeKey } from "../../src/hosts/claude/home.ts";
import { projectKey as dshKey } from "../../src/hosts/dsh/home.ts";
import { projectKey as piKey } from "../../src/hosts/pi/storage.ts";
import { ROOT } from "../compile.ts";

const SMALL = 200;
const SHARE = 6;

type Files = Record<string, object[]>;

const STORES: Record<string, (id: string, cwd: string) => Files> = {
  claude: (id, cwd) => ({ [`.claude/projects/${claudeKey(cwd)}/${id}.jsonl`]: [{ type: "user", sessionId: id, cwd }] }),
  codex: (id, cwd) => ({
    [`.codex/sessions/2026/01/01/rollout-0-${id}.jsonl`]: ["session_meta", "turn_context"].map((type) => ({
      type,
      payload: { id, cwd },
    })),
  }),
  dsh: (id, cwd) => ({
    [`.dsh/sessions/${dshKey(cwd)}/${id}/session.jsonl`]: [{ type: "session", version: 0, id, cwd }],
  }),
  pi: (id, cwd) => ({ [`.pi/agent/sessions/${piKey(cwd)}/0_${id}.jsonl`]: [{ type: "session", version: 3, id, cwd }] }),
};

console.log(`| Host | ${SMALL} moved, s | ${10 * SMALL} moved, s | Ratio | Peak memory, MB |\n|---|--:|--:|--:|--:|`);
for (const [host, filesOf] of Object.entries(STORES)) {
  const [small, large] = [measure(host, filesOf, SMALL), measure(host, filesOf, 10 * SMALL)];
  const figures = [small.seconds, large.seconds, large.seconds / small.seconds].map((figure) => figure.toFixed(1));
  console.log(`| ${[host, ...figures, `${small.memory} and ${large.memory}`].join(" | ")} |`);
}

function measure(
  host: string,
  filesOf: (id: string, cwd: string) => Files,
  moved: number,
): { seconds: number; memory: number } {
  const home = realpathSync(mkdtempSync("/var/tmp/cdsh-bench-"));
  try {
    const conversations = Array.from({ length: moved * SHARE }, (_, at) => ({
      id: crypto.randomUUID(),
      cwd: `${home}/p${at % SHARE}`,
    }));
    const files = [
      ...conversations.map(({ id, cwd }) => filesOf(id, cwd)),
      host === "dsh" ? ledgerOf(conversations) : {},
    ];
    for (const [path, rows] of files.flatMap((each) => Object.entries(each))) {
      mkdirSync(dirname(`${home}/${path}`), { recursive: true });
      writeFileSync(`${home}/${path}`, rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
    }
    mkdirSync(`${home}/new`);
    Bun.spawnSync(["sync"]);
    const began = performance.now();
    const done = Bun.spawnSync([`${ROOT}/dist/cdsh`, "relink", `${home}/p0`, "--yes"], {
      cwd: `${home}/new`,
      env: { HOME: home },
    });
    if (!done.success || done.stdout.toString().split("\n").length !== moved + 1)
      throw new Error(`${host}: ${done.stderr}`);
    return { seconds: (performance.now() - began) / 1000, memory: Math.round(done.resourceUsage.maxRSS / 1e6) };
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

function ledgerOf(conversations: { id: string; cwd: string }[]): Files {
  const rows = [...Map.groupBy(conversations, ({ cwd }) => cwd)].map(([path, own]) => [
    path,
    { path, title: "", createdAt: "", updatedAt: "", sessionIds: own.map(({ id }) => id) },
  ]);
  const global = { initialized: true, workspaceIds: rows.map(([path]) => path) };
  const ledger = { unit: { name: "workspace", version: 2 }, global, tables: { workspaces: Object.fromEntries(rows) } };
  return { ".dsh/storages/workspace.json": [ledger] };
}
