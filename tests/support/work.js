import { expect } from "bun:test";
import { NO_SESSION, Repository } from "./repository.js";

/** A repository with worktrees that hold work, and a user who has no session. */
export class Work extends Repository {
  constructor(files = {}) {
    super({ "b.txt": "b\n", ".gitignore": ".env\nnode_modules\n", ...files });
  }

  /** A worktree in the pool, where `script` has run. */
  work(branch, script = "true") {
    const { tree } = this.enter("add", branch, NO_SESSION);
    this.user(script, tree);
    return tree;
  }

  /** The same, with one commit that adds a file of the branch's name. */
  committed(branch) {
    return this.work(branch, `echo 1 > ${branch}; git add -A; git commit -qm ${branch}`);
  }

  mine(...args) {
    const options = typeof args.at(-1) === "object" ? args.pop() : {};
    return this.cdsh("worktree", ...args, { ...options, env: { ...NO_SESSION.env, ...options.env } });
  }

  /** What a call that must succeed said. */
  done(...args) {
    const { code, stderr } = this.mine(...args);
    expect(code, stderr).toBe(0);
    return stderr;
  }

  listed() {
    const rows = JSON.parse(this.ok("worktree", "list", "--json", NO_SESSION));
    return Object.fromEntries(rows.map((row) => [row.branch, row]));
  }

  branches() {
    return this.user("git for-each-ref refs/heads");
  }

  addSubmodule() {
    this.user("git clone -q . ../lib; git submodule -q add ../lib lib; git commit -qm lib");
  }
}
