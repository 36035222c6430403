import { Scratch } from "./scratch.js";

/** Plays Codex 0.177: its events, and its shell without the sandbox. */
export class CodexStandIn extends Scratch {
  id = "0c0de000-0000-7000-8000-000000000001";
  calls = 0;

  constructor() {
    super();
    this.env.CDSH_SESSION = null;
    this.hook("SessionStart", { source: "startup" });
  }

  hook(hook_event_name, fields = {}, env = {}) {
    const event = { session_id: this.id, transcript_path: null, cwd: this.ws, hook_event_name, ...fields };
    const done = this.cdsh("hook", "codex", { stdin: JSON.stringify(event), env });
    return { ...done, reply: done.stdout ? JSON.parse(done.stdout).hookSpecificOutput : null };
  }

  /** `{ input }` as the tool would get it, or `{ denied }`. */
  before(tool_name, tool_input, fields, env) {
    const call = { tool_name, tool_input, tool_use_id: `call_${++this.calls}`, ...fields };
    const { reply } = this.hook("PreToolUse", call, env);
    if (reply?.permissionDecision === "deny") return { denied: reply.permissionDecisionReason };
    return { call, input: reply?.updatedInput ?? tool_input, remark: reply?.additionalContext };
  }

  /** Runs a command, and returns it with `finish`, which sends its PostToolUse. */
  begin(command, { shell = "bash", env, ...fields } = {}) {
    const { call, input, denied, remark } = this.before("Bash", { command }, fields, {
      SHELL: Bun.which(shell),
      ...env,
    });
    if (denied) return { denied, finish: () => {} };
    const ids = { CODEX_THREAD_ID: fields.agent_id ?? this.id, CODEX_TOOL_CALL_ID: call.tool_use_id };
    const done = this.call([shell, "-c", input.command], { cwd: fields.cwd ?? this.ws, env: { ...env, ...ids } });
    const after = { ...call, tool_input: input, tool_response: done.stdout + done.stderr };
    const finish = () => this.hook("PostToolUse", after, env).reply?.additionalContext;
    return { ...done, command: input.command, remark, finish };
  }

  shell(command, options) {
    const begun = this.begin(command, options);
    return { ...begun, context: begun.finish() };
  }

  /** Runs a cdsh command as the user, on this conversation. */
  user(...args) {
    return this.ok(...args, "--session", this.id);
  }

  get directory() {
    return this.user("pwd");
  }
}
