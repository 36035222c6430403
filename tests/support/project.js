import { expect } from "bun:test";
import { existsSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { Scratch } from "./scratch.js";

export const THREAD = "0c0de000-0000-7000-8000-000000000001";
export const keyOf = (directory) => directory.replace(/[^a-zA-Z0-9]/g, "-");
const lines = (...rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

/** A repository with a fenced session in a pool's worktree, and what Claude Code and Codex keep of it. */
export class RenamedProject extends Scratch {
  constructor() {
    super();
    this.store = `${this.root}/store`;
    this.git("init", "-q", "-b", "main");
    this.git("commit", "-q", "--allow-empty", "-m", "start");
    this.ok("cd", "sub");
    this.tree = this.ok("worktree", "fix");
    this.ok("guard", "set", "--worktree");
    this.addClaude("c1", this.ws);
    this.write(`${this.claudeFolder(this.ws)}/memory/MEMORY.md`, "remembered");
    this.write(
      "home/.claude.json",
      JSON.stringify({ projects: { [this.ws]: { hasTrustDialogAccepted: true, allowedTools: ["a"] } } }),
    );
    const settings = { cwd: this.ws, roots: [`${this.ws}/.git`] };
    this.rollout = this.write(
      `home/.codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-${THREAD}.jsonl`,
      lines(
        { ordinal: 0, type: "session_meta", payload: { id: THREAD, cwd: this.ws } },
        { ordinal: 1, type: "turn_context", payload: settings },
        { ordinal: 2, type: "event_msg", payload: { type: "thread_settings_applied", thread_settings: settings } },
      ),
    );
    this.write("home/.codex/config.toml", `# mine\n[projects."${this.ws}"]\ntrust_level = "trusted"\n`);
    this.env.CDSH_SESSION = null;
  }

  claudeFolder(directory) {
    return `${this.home}/.claude/projects/${keyOf(directory)}`;
  }

  addClaude(id, cwd, folder = this.claudeFolder(cwd)) {
    return this.write(`${folder}/${id}.jsonl`, lines({ type: "user", sessionId: id, cwd }));
  }

  rename() {
    renameSync(this.ws, this.store);
  }

  relink(...args) {
    return this.cdsh("relink", ...args, { cwd: this.store });
  }

  text(path) {
    return readFileSync(path.startsWith("/") ? path : `${this.home}/${path}`, "utf8");
  }

  expectRelinked() {
    const one = { cwd: this.store, env: { CDSH_SESSION: "one" } };
    expect(this.status(one)).toMatchObject({ workspace: this.store, directory: this.tree, broken: null });
    this.ok("-c", "git -c user.name=t -c user.email=t@example.invalid commit -q --allow-empty -m x", one);
    expect(this.ok("history", "--json", one)).not.toContain(this.ws);
    expect(this.text("worktrees/ws/.cdsh-repository")).toBe(`${this.store}/.git`);
    expect(readdirSync(this.claudeFolder(this.store)).sort()).toEqual(["c1.jsonl", "memory"]);
    expect(this.text(`${this.claudeFolder(this.store)}/memory/MEMORY.md`)).toBe("remembered");
    expect(existsSync(`${this.claudeFolder(this.ws)}/c1.jsonl`)).toBe(false);
    expect(Object.keys(JSON.parse(this.text(".claude.json")).projects)).toEqual([this.store]);
    expect(this.text(".codex/config.toml")).toBe(`# mine\n[projects."${this.store}"]\ntrust_level = "trusted"\n`);
    const records = this.text(this.rollout).trim().split("\n").map(JSON.parse);
    expect(records.map(({ ordinal }) => ordinal)).toEqual([0, 1, 2, 3, 4]);
    expect([records[1].payload.cwd, records[3].payload]).toEqual([
      this.ws,
      { cwd: this.store, roots: [`${this.store}/.git`] },
    ]);
  }
}
