import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Scratch } from "./scratch.js";

export const OPTIONS_OFF = "shopt -u promptvars nullglob extglob nocaseglob dotglob;";

/** What `cdsh run` sets, unless it finds a reason to keep the hook after a command. */
export const UNHOOKED = { GEMINI_CLI_CDSH_UNHOOKED: "run_shell_command" };

/** A command as Gemini CLI 0.72 hands it to the shell. */
export function wrapped(command, jobsFile) {
  return `${OPTIONS_OFF} _bgpids_file=${jobsFile}\n(\n  trap 'jobs -p > "$_bgpids_file"' EXIT\n${command}\n)\n__code=$?\nexit $__code`;
}

/** A shell does not wait for a reporter that will have nothing to say. A real host takes longer to its next step. */
export function awaitReporters({ home }) {
  const isReporter = (pid) => {
    try {
      const [words, variables] = ["cmdline", "environ"].map((name) => readFileSync(`/proc/${pid}/${name}`, "latin1"));
      return words.includes("\0--cdsh-helper\0") && variables.includes(`HOME=${home}\0`);
    } catch {
      return false;
    }
  };
  // One that is just starting shows no words for a moment.
  for (let empty = 0; empty < 3; Bun.sleepSync(3)) empty = readdirSync("/proc").some(isReporter) ? 0 : empty + 1;
}

/** Plays Gemini CLI under `cdsh run`: this process is the parent of both the hook and the shell. */
export class GeminiStandIn extends Scratch {
  id = "5eed0000-0000-4000-8000-000000000001";

  constructor() {
    super();
    this.ok("init", "gemini");
    const links = join(this.state, "bin");
    Object.assign(this.env, {
      CDSH_SESSION: null,
      // Gemini CLI's wrapper is bash code, whatever shell the user has.
      CDSH_SHELL: null,
      CDSH_RUN_SESSION: "run-1",
      GEMINI_CLI: "1",
      PATH: `${links}:${this.env.PATH}`,
    });
    this.bash = join(links, "bash");
    this.command = JSON.parse(
      readFileSync(join(this.home, ".gemini/settings.json")),
    ).hooks.BeforeTool[0].hooks[0].command;
    this.jobs = join(this.mkdir("jobs"), "bgpids.tmp");
  }

  hook(hook_event_name, fields = {}, env = {}) {
    const event = { session_id: this.id, transcript_path: "", cwd: this.ws, hook_event_name, ...fields };
    const options = { stdin: JSON.stringify(event), env: { GEMINI_SESSION_ID: this.id, ...env } };
    const done = this.call(
      [this.bash, "-c", hook_event_name === "BeforeTool" ? this.command : `${this.command} || exit 1`],
      options,
    );
    return { ...done, reply: done.stdout ? JSON.parse(done.stdout) : null };
  }

  /** `{ input }` as the tool would get it, or `{ denied }`. */
  before(tool_name, tool_input, env) {
    const { reply } = this.hook("BeforeTool", { tool_name, tool_input }, env);
    return reply?.decision ? { denied: reply.reason } : { input: reply?.hookSpecificOutput?.tool_input ?? tool_input };
  }

  shell(command, dir_path) {
    const { input, denied } = this.before("run_shell_command", { command, dir_path });
    if (denied) return { denied };
    const cwd = input.dir_path?.startsWith("/") ? input.dir_path : join(this.ws, input.dir_path ?? "");
    const done = this.call([this.bash, "-c", wrapped(input.command, this.jobs)], { cwd });
    if (this.env.GEMINI_CLI_CDSH_UNHOOKED) {
      awaitReporters(this);
      return { ...done, input };
    }
    const tool_response = { llmContent: done.stdout + done.stderr };
    const { reply } = this.hook("AfterTool", { tool_name: "run_shell_command", tool_input: input, tool_response });
    return { ...done, input, context: reply?.hookSpecificOutput.additionalContext };
  }

  /** Runs a cdsh command as the user, on this conversation. */
  user(...args) {
    return this.ok(...args, "--session", this.id);
  }

  get directory() {
    return this.user("pwd");
  }
}
