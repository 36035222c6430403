import { expect } from "bun:test";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { BUILT } from "./binary.js";

export const CDSH = process.env.CDSH_TEST_BINARY ?? BUILT;

const cleanUps = [];

/** Runs after the current test, last registered first. */
export function onCleanUp(action) {
  cleanUps.push(action);
}

export async function cleanUp() {
  for (const action of cleanUps.splice(0).reverse()) await action();
}

export async function until(holds, what) {
  for (const deadline = Date.now() + 20_000; !(await holds()); await Bun.sleep(20)) {
    if (Date.now() > deadline) throw new Error(`never happened: ${what}`);
  }
}

/** A scratch home, a workspace with `sub/deep`, and a second project. Calls take a last `{ cwd, stdin, env }`. */
export class Scratch {
  constructor(parent = tmpdir()) {
    this.root = realpathSync(mkdtempSync(join(parent, "cdsh-")));
    onCleanUp(() => rmSync(this.root, { recursive: true, force: true, maxRetries: 10 }));
    [this.home, this.ws, this.sub, this.deep, this.other, this.bin] = [
      "home",
      "ws",
      "ws/sub",
      "ws/sub/deep",
      "other",
      "bin",
    ].map((name) => this.mkdir(name));
    this.state = join(this.home, ".local/state/cdsh");
    symlinkSync(CDSH, join(this.bin, "cdsh"));
    this.env = { PATH: `${this.bin}:/usr/bin:/bin`, HOME: this.home, LANG: "C.UTF-8", CDSH_SESSION: "one" };
    if (process.env.CDSH_TEST_SHELL) this.env.CDSH_SHELL = process.env.CDSH_TEST_SHELL;
  }

  mkdir(path) {
    mkdirSync(resolve(this.root, path), { recursive: true });
    return resolve(this.root, path);
  }

  write(path, content, mode) {
    const file = resolve(this.root, path);
    this.mkdir(dirname(file));
    writeFileSync(file, content, { mode });
    return file;
  }

  /** A null value removes a variable. */
  environment(changes = {}) {
    return Object.fromEntries(Object.entries({ ...this.env, ...changes }).filter(([, value]) => value !== null));
  }

  call(argv, { cwd = this.ws, stdin = "", env } = {}) {
    const done = Bun.spawnSync(argv, {
      cwd,
      env: this.environment(env),
      stdin: Buffer.from(stdin),
      detached: true,
      timeout: 50_000,
    });
    return { code: done.exitCode ?? done.signalCode, stdout: done.stdout.toString(), stderr: done.stderr.toString() };
  }

  cdsh(...args) {
    const options = takeOptions(args);
    return this.call([CDSH, ...args], options);
  }

  sh(command, options = {}) {
    return this.cdsh("-c", command, options);
  }

  /** Stdout without its last newline, from a call that must succeed. */
  ok(...args) {
    const { code, stdout, stderr } = this.cdsh(...args);
    expect(code, stderr).toBe(0);
    return stdout.replace(/\n$/, "");
  }

  start(...args) {
    const { cwd = this.ws, env } = takeOptions(args);
    const child = Bun.spawn([CDSH, ...args], {
      cwd,
      env: this.environment(env),
      stdio: ["pipe", "pipe", "pipe"],
      detached: true,
    });
    onCleanUp(() => {
      child.kill("SIGKILL");
      return child.exited;
    });
    return child;
  }

  /** Where the session's next command really runs. */
  where(options = {}) {
    return this.ok("-c", "pwd -P", options);
  }

  status(options = {}) {
    return JSON.parse(this.ok("status", "--json", options));
  }

  git(...args) {
    const options = takeOptions(args);
    const { code, stdout, stderr } = this.call(
      ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", ...args],
      options,
    );
    expect(code, stderr).toBe(0);
    return stdout.trim();
  }

  /** Makes the workspace a repository, with a linked worktree on the branch `fix`. */
  worktree(path = "tree") {
    this.git("init", "-q", "-b", "main");
    this.git("commit", "-q", "--allow-empty", "-m", "start");
    this.git("worktree", "add", "-q", "-b", "fix", resolve(this.root, path));
    return resolve(this.root, path);
  }
}

function takeOptions(args) {
  return typeof args.at(-1) === "object" ? args.pop() : {};
}

/** A refusal has the right code, a message with these words, and no stack trace. */
export function expectRefusal({ code, stderr }, expectedCode, ...mentions) {
  expect(code, stderr).toBe(expectedCode);
  expect(stderr).toStartWith("cdsh: ");
  expect(stderr).not.toContain("$bunfs");
  for (const text of mentions) expect(stderr).toContain(text);
}
