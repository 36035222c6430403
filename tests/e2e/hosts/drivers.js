// Each host's wire format, so that a rule of the engine is tested once, over all of them.
import { expect } from "bun:test";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { wrapperAround } from "../../support/claude.js";
import { awaitReporters, UNHOOKED, wrapped } from "../../support/gemini.js";
import { Scratch } from "../../support/scratch.js";

const patchAdding = (path) => `*** Begin Patch\n*** Add File: ${path}\n+x\n*** End Patch`;

/** `encode` gives an event's payload and variables, and `decode` reads the reply. */
const PLUGIN = {
  encode({ id, root }, { kind, agent, source, ...fields }) {
    const event = { start: "open", "subagent-start": "open", "subagent-end": "close" }[kind] ?? kind;
    const sender = { session: agent ?? id, workspace: root, pid: process.pid, parent: agent ? id : source };
    const isForeign = fields.tool?.startsWith("mcp__");
    return { payload: { protocol: 2, ...sender, isSubagent: agent !== undefined, event, isForeign, ...fields } };
  },
  decode: ({ error, ...reply }) => ({ denied: error, ...reply }),
  foreign: "mcp__docs__find",
};

function hooks(events, inputField) {
  const names = {
    start: "SessionStart",
    "turn-start": "UserPromptSubmit",
    "before-tool": "PreToolUse",
    "after-tool": "PostToolUse",
    "turn-end": "Stop",
    "subagent-start": "SubagentStart",
    "subagent-end": "SubagentStop",
    close: "SessionEnd",
    ...events,
  };
  return {
    encode: ({ id, root, calls }, { kind, agent, cause, tool, input, output }) => ({
      payload: {
        hook_event_name: names[kind],
        session_id: id,
        agent_id: agent,
        cwd: root,
        source: cause,
        prompt: "go on",
        tool_name: tool,
        tool_input: input,
        tool_use_id: `call_${calls}`,
        tool_response: output,
      },
    }),
    decode: ({ hookSpecificOutput: own = {}, reason, systemMessage }) => ({
      denied: own.permissionDecisionReason ?? reason,
      changes: own[inputField],
      notice: own.additionalContext,
      text: systemMessage,
    }),
    foreign: "mcp__docs__find",
  };
}

const OPENCODE = {
  ...PLUGIN,
  write: (filePath) => ["write", { filePath }],
  shell: "bash",
  start: ({ id, root, bash }, { command, workdir }, agent) => ({
    argv: [bash, "-c", command],
    cwd: workdir ?? root,
    env: { CDSH_SESSION: agent ?? id, CDSH_WORKDIR: "." },
  }),
};

/** `start` says how the host runs a command. `output` is the form that it gives the hook after one. */
export const WIRES = {
  claude: {
    ...hooks({}, "updatedInput"),
    // It makes a path absolute before any hook sees it, and keeps a directory of its own.
    write: (path, { root }) => ["Write", { file_path: resolve(root, path) }],
    shell: "Bash",
    start: ({ id, root, bash, box }, { command }) => ({
      argv: [bash, "-c", wrapperAround(command, `${box.root}/claude-1a2b-cwd`)],
      cwd: root,
      env: { CLAUDE_CODE_SESSION_ID: id },
    }),
    output: (stdout) => ({ stdout, stderr: "" }),
  },
  codex: {
    ...hooks({}, "updatedInput"),
    write: (path) => ["apply_patch", { command: patchAdding(path) }],
    shell: "Bash",
    start: ({ id, root, calls }, { command }, agent) => ({
      argv: ["/bin/bash", "-c", command],
      cwd: root,
      env: { CODEX_THREAD_ID: agent ?? id, CODEX_TOOL_CALL_ID: `call_${calls}` },
    }),
  },
  copilot: {
    encode({ id, root }, { kind, agent, cause, tool, input, output }) {
      const names = {
        start: "sessionStart",
        "turn-start": "userPromptSubmitted",
        "subagent-start": "userPromptSubmitted",
        "before-tool": "preToolUse",
        "after-tool": "postToolUse",
        "turn-end": "agentStop",
        "subagent-end": "subagentStop",
        close: "sessionEnd",
      };
      const who = agent ? { sessionId: agent, agentId: agent, parentAgentId: id } : { sessionId: id };
      const payload = { ...who, cwd: root, source: cause, toolName: tool, toolArgs: input, toolResult: output };
      return { payload, env: { CDSH_HOOK_EVENT: names[kind] } };
    },
    decode: (reply) => ({
      denied: reply.permissionDecisionReason,
      changes: reply.modifiedArgs,
      notice: reply.additionalContext,
    }),
    foreign: "docs-find",
    write: (path) => ["create", { path }],
    shell: "bash",
    start: ({ id, root }, { command }) => ({
      argv: ["/bin/bash", "-c", command],
      cwd: root,
      env: { COPILOT_AGENT_SESSION_ID: id, COPILOT_CLI: "1" },
    }),
    output: (textResultForLlm) => ({ textResultForLlm }),
  },
  dsh: {
    ...PLUGIN,
    write: (file_path) => ["write", { file_path }],
    shell: "bash",
    start: ({ id, bash }, { command, workdir }, agent) => ({
      argv: [bash, "-c", command],
      cwd: workdir,
      env: { DSH_SESSION_ID: agent ?? id },
    }),
    value: (text) => ({ stdout: { text }, stderr: { text: "" } }),
  },
  gemini: {
    ...hooks(
      { "turn-start": "BeforeAgent", "before-tool": "BeforeTool", "after-tool": "AfterTool", "turn-end": "AfterAgent" },
      "tool_input",
    ),
    foreign: "mcp_docs_find",
    write: (file_path) => ["write_file", { file_path }],
    shell: "run_shell_command",
    start: ({ root, bash, box }, { command, dir_path }) => ({
      argv: [bash, "-c", wrapped(command, `${box.mkdir("jobs")}/bgpids.tmp`)],
      cwd: dir_path ?? root,
      env: { GEMINI_CLI: "1" },
    }),
  },
  kilo: OPENCODE,
  opencode: OPENCODE,
  pi: { ...OPENCODE, write: (path) => ["write", { path }] },
  qwen: {
    ...hooks({}),
    write: (file_path) => ["write_file", { file_path }],
    shell: "run_shell_command",
    start: ({ id, root, bash }, { command }, agent) => ({
      argv: [bash, "-c", command],
      cwd: root,
      env: { QWEN_CODE: "1", QWEN_CODE_SESSION_ID: id, QWEN_CODE_AGENT_ID: agent ?? null },
    }),
  },
};

export const HOSTS = Object.keys(WIRES);

/** Plays a host that has been wired up, with the conversation `one` open. */
export class Driver {
  id = "one";
  calls = 0;

  constructor(host) {
    // Under /tmp, dsh's sandbox would hide cdsh.
    const box = new Scratch("/var/tmp");
    const links = `${box.state}/bin`;
    Object.assign(this, { host, box, wire: WIRES[host], root: box.ws, bash: `${links}/bash` });
    box.ok("init", host);
    Object.assign(box.env, { CDSH_SESSION: null, PATH: `${links}:${box.env.PATH}` });
    if (host === "claude") Object.assign(box.env, { CLAUDE_CODE_SHELL: this.bash, CLAUDE_PID: String(process.pid) });
    if (host === "gemini") Object.assign(box.env, { CDSH_RUN_SESSION: "run-1", CDSH_SHELL: null, ...UNHOOKED });
    this.send({ kind: "start" });
  }

  /** `{ denied, changes, variables, notice, text }`, or `{ failure }` when the hook exits with an error. */
  send(event) {
    const { payload, env } = this.wire.encode({ ...this, root: event.root ?? this.root }, event);
    const { code, stdout, stderr } = this.box.cdsh("hook", this.host, {
      stdin: JSON.stringify(payload),
      env,
      cwd: "/",
    });
    expect(stderr).not.toContain("$bunfs");
    return code === 0 ? this.wire.decode(JSON.parse(stdout || "{}")) : { failure: stderr };
  }

  /** Adds `input`, as the tool would get it. `who` is `{ agent, root }`, for a subagent. */
  before(tool, input, who) {
    this.calls++;
    const reply = this.send({ kind: "before-tool", tool, input, ...who });
    return { ...reply, input: { ...input, ...reply.changes } };
  }

  /** `{ path }` where the file would be written, or `{ denied }`. */
  write(given, who) {
    const { denied, input } = this.before(...this.wire.write(given, this), who);
    const path = /Add File: (.*)/.exec(input.command)?.[1] ?? Object.values(input)[0];
    return denied ? { denied } : { path: resolve(who?.root ?? this.root, path) };
  }

  /** `said` is all that the model reads, a denial included. */
  shell(command, who = {}) {
    const { box, wire } = this;
    const { denied, input, variables, notice } = this.before(wire.shell, { command }, who);
    if (denied) return { denied, stdout: "", said: denied };
    const { argv, cwd, env } = wire.start({ ...this, ...who }, input, who.agent);
    const done = box.call(argv, { cwd, env: { ...env, ...variables } });
    const kept = `${box.root}/claude-1a2b-cwd`;
    if (existsSync(kept) && !who.agent) this.root = readFileSync(kept, "utf8").trimEnd();
    rmSync(kept, { force: true });
    const text = done.stdout + done.stderr;
    if (this.host === "gemini") {
      awaitReporters(box);
      return { ...done, said: text };
    }
    const result = { output: wire.output?.(text) ?? text, value: wire.value?.(text), variables };
    const after = this.send({ kind: "after-tool", tool: wire.shell, input, ...result, ...who });
    return { ...done, said: [notice, text, after.value?.stderr.text, after.notice].filter(Boolean).join("\n") };
  }

  where(who) {
    const { stdout, said } = this.shell("pwd -P", who);
    return stdout.trimEnd() || said;
  }

  /** Runs a cdsh command as the user, on this conversation. */
  user(...args) {
    return this.box.ok(...args, "--session", this.id);
  }

  status() {
    return JSON.parse(this.user("status", "--json"));
  }

  sessions() {
    return JSON.parse(this.box.ok("session", "list", "--json")).map(({ session }) => session);
  }

  stateFile(name) {
    return `${this.box.state}/sessions/${Bun.SHA256.hash(this.id, "hex").slice(0, 32)}/${name}`;
  }
}
