// The three ways in which a session's calls reach cdsh. `before` gives the input that the tool gets, or null for a denial.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { SANDBOX_HOME } from "../../../support/sandbox.js";

export const LINKS = `${SANDBOX_HOME}/.local/state/cdsh/bin`;

class Session {
  /** `cdsh(args, options)` runs the binary. */
  constructor(id, { shell, workspace }, cdsh) {
    Object.assign(this, { id, shell, workspace, cdsh });
  }
}

/** No host: nothing reports a call's end, and a file is written by a command. */
class ShellMode extends Session {
  reportsEnds = false;

  async before({ input }) {
    return input;
  }

  launch({ input }) {
    return { argv: ["cdsh", "-c", input.command], cwd: this.workspace, env: this.#variables() };
  }

  async after() {}

  turn(edge) {
    return this.cdsh(["turn", edge], { cwd: this.workspace, env: this.#variables() });
  }

  #variables() {
    return { CDSH_SESSION: this.id, CDSH_SHELL: this.shell };
  }
}

class Dsh extends Session {
  reportsEnds = true;

  async #send(event, killAfterMs) {
    const sender = { protocol: 3, session: this.id, workspace: this.workspace, pid: process.pid };
    const stdin = JSON.stringify({ ...sender, ...event });
    const { code, stdout } = await this.cdsh(["hook", "dsh"], { stdin, killAfterMs });
    return code === 0 ? JSON.parse(stdout) : { error: "no answer" };
  }

  async before(call, killAfterMs) {
    const { id, tool, input } = call;
    const reply = await this.#send({ event: "before-tool", call: id, tool, input, isForeign: false }, killAfterMs);
    call.variables = reply.variables;
    return reply.error ? null : { ...input, ...reply.changes };
  }

  launch({ input, variables }) {
    const env = { DSH_SESSION_ID: this.id, ...variables };
    return { argv: [`${LINKS}/bash`, "-c", input.command], cwd: input.workdir, env };
  }

  after({ id, tool, input, variables }, output) {
    const value = tool === "bash" ? { stdout: { text: "" }, stderr: { text: output } } : undefined;
    return this.#send({ event: "after-tool", call: id, tool, input: { command: input.command }, value, variables });
  }

  turn(edge) {
    return this.#send({ event: `turn-${edge}`, prompt: "go on" });
  }
}

class Claude extends Session {
  reportsEnds = true;
  #kept = this.workspace;

  get #directory() {
    return existsSync(`${this.#kept}/.`) ? this.#kept : this.workspace;
  }

  get #variables() {
    const { shell, workspace } = this;
    return { CLAUDE_CODE_SHELL: `${LINKS}/${shell}`, CLAUDE_PROJECT_DIR: workspace, CLAUDE_PID: String(process.pid) };
  }

  async #send(name, fields, killAfterMs) {
    const stdin = JSON.stringify({ hook_event_name: name, session_id: this.id, cwd: this.#directory, ...fields });
    const { code, stdout } = await this.cdsh(["hook", "claude"], { stdin, env: this.#variables, killAfterMs });
    return code === 0 ? (JSON.parse(stdout || "{}").hookSpecificOutput ?? {}) : { permissionDecision: "deny" };
  }

  #fields({ id, tool, input }) {
    return { tool_use_id: id, tool_name: tool === "bash" ? "Bash" : "Write", tool_input: input };
  }

  async before(call, killAfterMs) {
    const reply = await this.#send("PreToolUse", this.#fields(call), killAfterMs);
    return reply.permissionDecision === "deny" ? null : (reply.updatedInput ?? call.input);
  }

  launch({ id, input }) {
    const command = `'${input.command.replaceAll("'", `'"'"'`)}'`;
    const script = `source /nowhere 2>/dev/null || true && eval ${command} < /dev/null && pwd -P >| /tmp/claude-${id}-cwd`;
    const env = { ...this.#variables, CLAUDE_CODE_SESSION_ID: this.id };
    return { argv: [env.CLAUDE_CODE_SHELL, "-c", script], cwd: this.#directory, env };
  }

  after(call, stdout) {
    const file = `/tmp/claude-${call.id}-cwd`;
    if (existsSync(file)) this.#kept = readFileSync(file, "utf8").trimEnd() || this.#kept;
    rmSync(file, { force: true });
    return this.#send("PostToolUse", { ...this.#fields(call), tool_response: { stdout, stderr: "" } });
  }

  turn(edge) {
    return this.#send(edge === "start" ? "UserPromptSubmit" : "Stop", { prompt: "go on" });
  }
}

export const HOSTS = { shell: ShellMode, dsh: Dsh, claude: Claude };
