import { expect } from "bun:test";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { CDSH, onCleanUp, Scratch } from "./scratch.js";

const GIT_CONFIG = `[user]
name = test
email = test@example.invalid
[init]
defaultBranch = main
[protocol "file"]
allow = always
[uploadpack]
allowFilter = true
# A newer git would otherwise still be at work in .git after a commit has returned.
[maintenance]
autoDetach = false
`;

/** A newer git and git-lfs, which `npm run test:hosts` installs. */
export const NEW_GIT = `${process.env.CDSH_LAB}/tools/bin`;
export const hasNewGit = existsSync(`${NEW_GIT}/git-lfs`);

export const NO_SESSION = { env: { CDSH_SESSION: null } };

/** A scratch workspace that is a repository, with `a.txt` and these files committed. */
export class Repository extends Scratch {
  constructor(files = {}) {
    super();
    this.pool = `${this.home}/worktrees/ws`;
    this.write("home/.gitconfig", GIT_CONFIG);
    this.git("init", "-q");
    this.commit({ "a.txt": "a\n", ...files });
  }

  /** Runs in the user's own shell, which cdsh does not see. */
  user(script, cwd = this.ws) {
    const { code, stdout, stderr } = this.call(["bash", "-ec", script], { cwd });
    expect(code, stderr).toBe(0);
    return stdout.trim();
  }

  put(files, mode) {
    for (const [name, text] of Object.entries(files)) this.write(`ws/${name}`, text, mode);
  }

  commit(files = {}) {
    this.put(files);
    this.user("git add -A; git commit -q --allow-empty -m files");
  }

  text(path) {
    return readFileSync(path, "utf8");
  }

  /** The worktree's path, and what cdsh said of it. */
  enter(...args) {
    const { code, stdout, stderr } = this.cdsh("worktree", ...args);
    expect(code, stderr).toBe(0);
    return { tree: stdout.trim(), said: stderr };
  }

  /** The same by the `cd` tool, which runs outside a host's sandbox. */
  async enterByTool(worktree, input = {}) {
    const client = new Client({ name: "test", version: "1" });
    const server = { command: CDSH, args: ["mcp"], cwd: this.ws, env: this.environment() };
    await client.connect(new StdioClientTransport(server));
    onCleanUp(() => client.close());
    const { content, isError } = await client.callTool({ name: "cd", arguments: { worktree, ...input } });
    expect(isError, content[0].text).toBeFalsy();
    return { tree: /^Now in (.*)/.exec(content[0].text)[1], said: content[0].text };
  }

  /** Runs `script` once, when cdsh first calls git with these words. */
  meanwhile(words, script) {
    const once = `mkdir ${this.root}/happened 2>/dev/null && (cd ${this.ws}; PATH=/usr/bin:/bin; ${script}) >&2`;
    this.write("bin/git", `#!/bin/sh\ncase "$*" in *"${words}"*) ${once};; esac\nexec /usr/bin/git "$@"\n`, 0o755);
  }

  pooled() {
    return (existsSync(this.pool) ? readdirSync(this.pool) : []).filter((name) => !name.startsWith(".cdsh-"));
  }
}
