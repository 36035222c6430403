import { readFileSync } from "node:fs";
import { join } from "node:path";
import { HostRig, LAB, MODEL_URL, tool } from "./rig.js";

export const CLAUDE = join(LAB, `claude-code/node_modules/@anthropic-ai/claude-code-linux-${process.arch}/claude`);
export const EVERY_TOOL = [
  "--allowedTools",
  "Bash,Read,Write,Edit,Glob,Grep,Agent,EnterWorktree,ExitWorktree,mcp__cdsh__cd",
];

export const bash = (command, more) => tool("Bash", { command, ...more });
export const read = (file_path) => tool("Read", { file_path });
export const write = (file_path) => tool("Write", { file_path, content: "x" });
export const edit = (file_path) => tool("Edit", { file_path, old_string: "old", new_string: "new" });
export const cdTool = (args) => tool("mcp__cdsh__cd", args);
export const subagent = (script, more) =>
  tool("Agent", {
    description: "step",
    prompt: `script:${script}`,
    subagent_type: "general-purpose",
    run_in_background: false,
    ...more,
  });

/** Claude Code after `cdsh init claude`, with `f.txt` in the workspace, its `sub` and the other project. */
export class ClaudeRig extends HostRig {
  id = crypto.randomUUID();

  constructor({ permissions, ...settings } = {}, { wired = true } = {}) {
    super();
    Object.assign(this.env, {
      ANTHROPIC_BASE_URL: MODEL_URL,
      ANTHROPIC_API_KEY: "dummy",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_TMPDIR: this.mkdir("home/tmp"),
      DISABLE_AUTOUPDATER: "1",
    });
    for (const name of ["ws", "ws/sub", "other"]) this.write(`${name}/f.txt`, `old in ${name}.\n`);
    this.git("init", "-q", "-b", "main");
    const trusted = { hasTrustDialogAccepted: true };
    this.writeJson("home/.claude/settings.json", {
      permissions: { defaultMode: "default", ...permissions },
      ...settings,
    });
    this.writeJson("home/.claude.json", {
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: ["dummy"], rejected: [] },
      projects: { [this.ws]: trusted, [this.other]: trusted },
    });
    if (wired) this.ok("init", "claude");
  }

  /** One prompt. `start` says which conversation: by default a new one with this rig's id. */
  turn(steps, { start = ["--session-id", this.id], args = EVERY_TOOL, scripts, launcher = [], ...options } = {}) {
    const argv = [...launcher, CLAUDE, ...start, "-p", "script:main", "--model", "claude-sonnet-4-5", ...args];
    return this.jailed(argv, { main: steps, ...scripts }, options);
  }

  resume(steps, options) {
    return this.turn(steps, { start: ["-c"], ...options });
  }

  /** What the model got back for each of the script's calls in the last run, notices included. */
  results(script = "main") {
    const requests = this.requests(script).slice(1);
    return requests.map((request) => JSON.stringify(JSON.parse(request).messages.at(-1).content));
  }

  own(...args) {
    return this.ok(...args, "--session", this.id);
  }

  standing() {
    return JSON.parse(this.own("status", "--json"));
  }

  text(path) {
    return readFileSync(join(this.root, path), "utf8");
  }
}
