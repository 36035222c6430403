import { expect } from "bun:test";
import { existsSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { onCleanUp, Scratch } from "../support/scratch.js";
import { LAB, PATIENCE } from "./lab.js";
import { isFromModel, messagesOf } from "./wire-formats.js";

/** For a command that the user runs while the host has one session. */
export const ONLY_SESSION = '--session "$(cdsh session list | cut -f1)"';

const NOTICE = /The working directory is (?:the workspace, )?"(.*?)"/g;

const textOf = (value) => (value && typeof value === "object" ? Object.values(value).map(textOf).join("\n") : value);

/**
 * A scratch home for a real host. A prompt holding `script:NAME` makes the model play that script, one step a request,
 * and then say "done". In a step, `<<last:PATTERN>>` stands for group 1 of the last match in the conversation.
 */
export class HostRig extends Scratch {
  constructor(host, { wired = true, settings } = {}) {
    // Hosts' sandboxes hide /tmp.
    super("/var/tmp");
    this.model = this.mkdir("model");
    Object.assign(this.env, {
      CDSH_SESSION: null,
      SHELL: "/bin/bash",
      DO_NOT_TRACK: "1",
      PATH: `${this.bin}:${LAB}/node/bin:/usr/bin:/bin:/usr/sbin`,
    });
    this.host = host;
    this.git("init", "-q", "-b", "main");
    this.git("commit", "-q", "--allow-empty", "-m", "start");
    host.configure(this, settings);
    if (wired) this.ok("init", host.name);
  }

  writeJson(path, value) {
    return this.write(path, JSON.stringify(value, null, 2));
  }

  text(path) {
    return readFileSync(resolve(this.root, path), "utf8");
  }

  /** One run of the host, in which the model plays `main`, and its subagents the other `scripts`. */
  turn(main, { scripts, ...options } = {}) {
    return this.host.turn(this, { main, ...scripts }, options);
  }

  /** Scripts can be added while a host runs. */
  setScripts(scripts) {
    const flat = Object.entries(scripts).map(([name, steps]) => [name, steps.flat(2)]);
    renameSync(this.writeJson("model/scripts.new", Object.fromEntries(flat)), join(this.model, "scripts.json"));
  }

  /** Starts `argv` in a namespace with only loopback, beside the model. Everything in it ends when `argv` does. */
  startJailed(argv, scripts, { cwd = this.ws, env, stdin = "ignore", timeout = PATIENCE } = {}) {
    rmSync(join(this.model, "requests.jsonl"), { force: true });
    this.setScripts(scripts);
    this.writeJson("model/environment.json", this.environment(env));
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
      timeout: timeout ?? undefined,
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

  /** Each request of the last run, oldest first, with the script that was playing and the step that answered it. */
  exchanges(script) {
    const log = join(this.model, "requests.jsonl");
    const lines = existsSync(log) ? this.text(log).split("\n").slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line)).filter((entry) => script === undefined || entry.script === script);
  }

  /** What the model was sent in the last run while it played `script`, as JSON text, oldest first. */
  requests(script = "main") {
    return this.exchanges(script).map(({ request }) => JSON.stringify(request));
  }

  /** The text that the model got back for each of the script's calls in the last run, notices included. */
  results(script = "main") {
    return this.exchanges(script)
      .slice(1)
      .map(({ request }) => messagesOf(request))
      .map((messages) => textOf(messages.slice(messages.findLastIndex(isFromModel) + 1)));
  }

  /** The same for one step, which must differ from every other. */
  resultOf(step) {
    const { script, index } = this.#find(step);
    return this.results(script)[index];
  }

  /** The directories that the notices had named, oldest first, when the model chose this step. */
  noticesBefore(step) {
    const text = textOf({ ...this.#find(step).request, tools: null });
    const standing = this.host.withdrawal ? text.split(this.host.withdrawal).at(-1) : text;
    return [...standing.matchAll(NOTICE)].map(([, directory]) => directory);
  }

  #find(step) {
    const isIt = (entry) => JSON.stringify(entry.step) === JSON.stringify(step);
    const found = this.exchanges().filter(isIt);
    expect(found.length, `times that the model played ${JSON.stringify(step)}`).toBe(1);
    return { ...found[0], index: this.exchanges(found[0].script).findIndex(isIt) };
  }

  sessions() {
    return JSON.parse(this.ok("session", "list", "--json"));
  }

  places(...names) {
    return names.flatMap((name) => this.foldersWith(name));
  }

  /** Checks the one folder that each file is in, or with null that it is nowhere. */
  expectPlaces(expected) {
    const names = Object.keys(expected);
    const found = Object.fromEntries(names.map((name) => [name, this.foldersWith(name).join(" and ") || null]));
    expect(found).toEqual(expected);
  }

  /** Every folder outside the scratch home that holds a file of this name. */
  foldersWith(name) {
    const paths = readdirSync(this.root, { recursive: true }).filter(
      (path) => !path.startsWith("home/") && basename(path) === name,
    );
    return paths.map((path) => join(this.root, dirname(path))).sort();
  }
}
