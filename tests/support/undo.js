import { expect } from "bun:test";
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { processStart } from "../../src/system/processes.ts";
import { Scratch } from "./scratch.js";

const isRunning = (pid) => processStart(pid) !== null;

export const USER = { env: { CDSH_SESSION: null } };
export const SECOND = { env: { CDSH_SESSION: "second" } };

/** Every path below `top` but `.git`, with its mode and bytes. Names and contents are latin1, so any bytes compare. */
export function pictureOf(top, skips = ".git") {
  const picture = {};
  const visit = (below) => {
    const path = Buffer.from(top + below, "latin1");
    const facts = lstatSync(path);
    const mode = (facts.mode & 0o7777).toString(8);
    if (facts.isSymbolicLink()) picture[below] = `link ${readlinkSync(path, "latin1")}`;
    else picture[below] = facts.isFile() ? `${mode} ${readFileSync(path, "latin1")}` : `folder ${mode}`;
    if (facts.isDirectory())
      for (const name of readdirSync(path, "latin1")) if (name !== skips) visit(`${below}/${name}`);
  };
  visit("");
  return picture;
}

/** A repository with `a`, `b` and `sub/c` committed, and unsaved work in `a`, `notes/` and `.env`. */
export class Unsaved extends Scratch {
  constructor(parent) {
    super(parent);
    this.write("home/.gitconfig", "[user]\nname = test\nemail = test@example.invalid\n");
    this.user(`git init -q -b main; for f in a b sub/c; do echo old > $f; done; printf '.env\\nnode_modules\\ndata\\n' > .gitignore
      git add -A; git commit -qm files
      echo unsaved > a; mkdir -p notes/empty; printf 'x\\r\\ny' > notes/draft; chmod 600 notes/draft; echo KEY=dummy > .env`);
  }

  /** In the user's own shell, which cdsh does not see. */
  user(script) {
    const { code, stdout, stderr } = this.call(["bash", "-ec", script]);
    expect(code, stderr).toBe(0);
    return stdout.trim();
  }

  /** For a test of undo alone, whose calls take the user's work on purpose. */
  configure(text = "") {
    this.write("home/.config/cdsh/config.toml", `collisions = "off"\n${text}`);
    return this;
  }

  /** A program whose text tells cdsh nothing. */
  program(body, name = "tidy") {
    this.write(`bin/${name}`, `#!/bin/bash\n${body}\n`, 0o755);
    return name;
  }

  text(path) {
    return readFileSync(`${this.ws}/${path}`, "utf8");
  }

  picture() {
    return pictureOf(this.ws);
  }

  changes(...args) {
    return JSON.parse(this.ok("changes", "--json", ...args));
  }

  /** The ids of this scratch home's recorders. */
  recorders() {
    const timelines = `${this.state}/undo/v2/timelines`;
    const files = readdirSync(timelines).map((key) => `${timelines}/${key}/recorder`);
    return files
      .filter(existsSync)
      .map((file) => JSON.parse(readFileSync(file, "utf8")).process.pid)
      .filter(isRunning);
  }

  killRecorders() {
    for (const pid of this.recorders()) {
      process.kill(pid, "SIGKILL");
      while (isRunning(pid)) Bun.sleepSync(1);
    }
  }

  expectUndone(command) {
    const before = this.picture();
    this.ok("-c", command);
    expect(this.picture()).not.toEqual(before);
    this.ok("undo", "--yes");
    expect(this.picture()).toEqual(before);
  }
}
