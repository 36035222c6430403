import { expect, test } from "bun:test";
import { copyFileSync, existsSync, readdirSync, rmSync } from "node:fs";
import { CDSH, expectRefusal } from "../../support/scratch.js";
import { Unsaved } from "../../support/undo.js";

/** Calls cdsh as an ordinary user, since root may read and write anything. */
class Unprivileged extends Unsaved {
  constructor() {
    super();
    this.configure();
    this.store = `${this.state}/undo/v2`;
    rmSync(`${this.bin}/cdsh`);
    copyFileSync(CDSH, `${this.bin}/cdsh`);
    this.user(`git init -q ${this.other}; chown -R 65534:65534 ${this.root}`);
  }

  cdsh(...args) {
    const options = typeof args.at(-1) === "object" ? args.pop() : {};
    return this.call(["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "cdsh", ...args], options);
  }

  /** As after a command run with sudo. */
  giveToRoot(path) {
    this.killRecorders();
    this.user(`chown -R 0:0 ${path}; chmod -R go= ${path}`);
  }
}

const asRoot = test.if(process.platform === "linux" && process.getuid() === 0);

asRoot.each(["contents", "timelines", "open", "tmp"])("a deletion is stopped while undo cannot write `%s`", (part) => {
  const box = new Unprivileged();
  box.ok("-c", "touch first");
  box.giveToRoot(`${box.store}/${part}`);
  box.user("echo new > only");
  expectRefusal(box.cdsh("-c", "rm only"), 125, "undo", box.store);
  expect(existsSync(`${box.ws}/only`)).toBe(true);
  const { stdout, stderr } = box.cdsh("doctor");
  expect(stdout + stderr).toContain(`${box.store}/${part}`);
});

asRoot("a timeline that cannot be read stops undo in its own project alone", () => {
  const box = new Unprivileged();
  const there = { cwd: box.other, env: { CDSH_SESSION: "second" } };
  box.ok("-c", "touch theirs", there);
  const theirs = readdirSync(`${box.store}/timelines`);
  box.ok("changes", there);
  box.ok("-c", "rm a");
  for (const key of theirs) box.giveToRoot(`${box.store}/timelines/${key}`);
  box.ok("undo", "--yes");
  expect(box.text("a")).toBe("unsaved\n");
  expectRefusal(box.cdsh("changes", there), 1, `${box.store}/timelines`);
});
