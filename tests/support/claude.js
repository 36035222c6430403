import { expect } from "bun:test";
import { appendFileSync, existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { CDSH, Scratch } from "./scratch.js";

const quoted = (text) => `'${text.replaceAll("'", `'"'"'`)}'`;

/** The shape of Claude Code's script around a command. */
export function wrapperAround(command, directoryFile, snapshot = "/nowhere") {
  const setUp = `source ${snapshot} 2>/dev/null || true && { 'eval' 'unset x' 2>/dev/null || :; }`;
  return `${setUp} && eval ${quoted(command)} < /dev/null && pwd -P >| ${quoted(directoryFile)}`;
}

/** Calls the hook and the shell as Claude Code does, and keeps a directory as it does. */
export class ClaudeStandIn extends Scratch {
  constructor() {
    super();
    this.directory = this.ws;
    this.project = this.ws;
    this.shell = join(this.mkdir("links"), "bash");
    symlinkSync(CDSH, this.shell);
    Object.assign(this.env, { CDSH_SESSION: null, CLAUDE_CODE_SHELL: this.shell });
  }

  get transcript() {
    return join(this.home, ".claude/projects", this.project.replace(/[^a-zA-Z0-9]/g, "-"), "one.jsonl");
  }

  /** Makes a repository that ignores these patterns, and starts in a worktree of the host's own making. */
  startInOwnWorktree(ignored) {
    const tree = `${this.ws}/.claude/worktrees/own`;
    this.write("ws/.gitignore", `${ignored}\n.claude\n`);
    this.git("init", "-q");
    this.git("add", ".");
    this.git("-c", "user.name=t", "-c", "user.email=t@example.invalid", "commit", "-qm", "start");
    this.git("worktree", "add", "-q", tree);
    this.directory = this.project = tree;
    return tree;
  }

  event(name, fields = {}, options = {}) {
    const common = { session_id: "one", cwd: this.directory, transcript_path: this.transcript, hook_event_name: name };
    return this.cdsh("hook", "claude", { stdin: JSON.stringify({ ...common, ...fields }), cwd: "/", ...options });
  }

  hook(name, fields, options) {
    const { code, stdout, stderr } = this.event(name, fields, options);
    expect(code, stderr).toBe(0);
    const reply = stdout === "" ? {} : JSON.parse(stdout);
    expect(reply.hookSpecificOutput?.permissionDecision).not.toBe("allow");
    return reply.hookSpecificOutput ?? reply;
  }

  before(tool_name, tool_input, fields, options) {
    return this.hook("PreToolUse", { tool_name, tool_input, ...fields }, options);
  }

  /** The host makes the path absolute for the hook, and keeps what was typed in the transcript. */
  beforeFile(tool, typed) {
    const id = `toolu_${crypto.randomUUID()}`;
    const content = [{ type: "tool_use", id, name: tool, input: { file_path: typed } }];
    this.mkdir(dirname(this.transcript));
    appendFileSync(this.transcript, `${JSON.stringify({ type: "assistant", message: { content } })}\n`);
    const file_path = typed.startsWith("/") ? typed : join(this.directory, typed);
    return this.before(tool, { file_path }, { tool_use_id: id });
  }

  /** Only the shell's part. */
  wrapped(command, { keeps = true, snapshot, env } = {}) {
    const file = join(this.root, "claude-1a2b-cwd");
    const argv = [this.shell, "-c", wrapperAround(command, file, snapshot)];
    const result = this.call(argv, { cwd: this.directory, env: { CLAUDE_CODE_SESSION_ID: "one", ...env } });
    if (keeps && existsSync(file)) this.directory = readFileSync(file, "utf8").slice(0, -1);
    rmSync(file, { force: true });
    return result;
  }

  bash(command, { agent_id, snapshot, ...more } = {}) {
    const tool_input = this.before("Bash", { command, ...more }, { agent_id }).updatedInput ?? { command, ...more };
    const result = this.wrapped(tool_input.command, { keeps: !agent_id && !more.run_in_background, snapshot });
    const fields = { tool_name: "Bash", tool_input, agent_id, tool_response: { stdout: result.stdout, stderr: "" } };
    return { ...result, ...this.hook(result.code === 0 ? "PostToolUse" : "PostToolUseFailure", fields) };
  }

  own(...args) {
    return this.ok(...args, "--session", "one");
  }

  standing() {
    return JSON.parse(this.own("status", "--json"));
  }

  /** The session is in `directory`, and the host has started over in the workspace. */
  resumeAfter(directory) {
    this.bash(`cd ${quoted(directory)}`);
    this.directory = this.ws;
    return this.hook("SessionStart", { source: "resume" });
  }
}
