import { expect } from "bun:test";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { onCleanUp, Scratch } from "../support/scratch.js";

export const LAB = process.env.CDSH_LAB;
const PORT = 8099;
export const MODEL_URL = `http://127.0.0.1:${PORT}`;

export const tool = (name, args = {}) => ({ tool: name, args });

/** A step that the user takes, outside the agent, before the model's next reply. */
export const outside = (command) => ({ outside: command });

/**
 * A scratch home for a real host. A prompt holding `script:NAME` makes the model play that script, one step a request,
 * and then say "done". In a step, `<<last:PATTERN>>` stands for group 1 of the last match in the conversation.
 */
export class HostRig extends Scratch {
  constructor() {
    // Hosts' sandboxes hide /tmp.
    super("/var/tmp");
    this.model = this.mkdir("model");
    Object.assign(this.env, {
      CDSH_SESSION: null,
      SHELL: "/bin/bash",
      DO_NOT_TRACK: "1",
      PATH: `${this.bin}:${LAB}/node/bin:/usr/bin:/bin:/usr/sbin`,
    });
  }

  writeJson(path, value) {
    return this.write(path, JSON.stringify(value, null, 2));
  }

  /** Starts `argv` in a namespace with only loopback, beside the model. Everything in it ends when `argv` does. */
  startJailed(argv, scripts, { cwd = this.ws, env, stdin = "ignore" } = {}) {
    rmSync(join(this.model, "requests.jsonl"), { force: true });
    this.writeJson("model/scripts.json", { scripts, port: PORT, env: this.environment(env) });
    const namespaces = [
      "unshare",
      ...(process.getuid() === 0 ? [] : ["--map-root-user"]),
      "--net",
      "--pid",
      "--fork",
      "--kill-child",
      "--mount-proc",
    ];
    const jail = [process.execPath, join(import.meta.dir, "jail.js"), this.model];
    const child = Bun.spawn([...namespaces, ...jail, ...argv], {
      cwd,
      env: this.environment(),
      stdio: [stdin, "pipe", "pipe"],
      timeout: 240_000,
      killSignal: "SIGKILL",
    });
    onCleanUp(() => {
      child.kill("SIGKILL");
      return child.exited;
    });
    return child;
  }

  /** Runs a host to its end, and returns what it printed. */
  async jailed(argv, scripts, { code = 0, ...options } = {}) {
    const child = this.startJailed(argv, scripts, options);
    const output = (await Promise.all([child.stdout.text(), child.stderr.text()])).join("");
    expect(await child.exited, output).toBe(code);
    return output;
  }

  /** What the model was sent in the last run while it played `script`, as JSON text, oldest first. */
  requests(script = "main") {
    const log = join(this.model, "requests.jsonl");
    const entries = existsSync(log) ? readFileSync(log, "utf8").trim().split("\n").map(JSON.parse) : [];
    return entries.filter((entry) => entry.script === script).map(({ request }) => JSON.stringify(request));
  }

  sessions() {
    return JSON.parse(this.ok("session", "list", "--json"));
  }

  /** Every folder outside the scratch home that holds a file of this name. */
  foldersWith(name) {
    const paths = readdirSync(this.root, { recursive: true }).filter(
      (path) => !path.startsWith("home/") && basename(path) === name,
    );
    return paths.map((path) => join(this.root, dirname(path))).sort();
  }
}
