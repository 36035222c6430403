// The fixture is a home folder as the release a63bc8c left it, with that release's own list in `changes.json`.
import { expect, test } from "bun:test";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, readlinkSync, statSync, writeFileSync } from "node:fs";
import { hasSandbox, SANDBOX_HOME, sandboxed } from "../../support/sandbox.js";
import { CDSH, Scratch } from "../../support/scratch.js";

const sandboxTest = test.skipIf(!hasSandbox());

class ReleaseHome extends Scratch {
  constructor() {
    super();
    execFileSync("tar", ["-xmpf", `${import.meta.dir}/release-store/home.tar.gz`, "-C", this.home]);
    this.shop = `${this.home}/shop`;
    const listed = JSON.parse(readFileSync(`${this.home}/changes.json`, "utf8"));
    const age = Date.now() - 60_000 - Date.parse(listed[0].at);
    this.listed = listed.map((change) => ({ ...change, at: new Date(Date.parse(change.at) + age).toISOString() }));
    this.#makeYounger(age);
  }

  /** Changes are dropped after 14 days, so the stored times are moved up. A snapshot ends in its CRC-32. */
  #makeYounger(age) {
    const pattern = new Bun.Glob("undo/v1/{changes,open,snapshots}/*");
    const files = [...pattern.scanSync({ cwd: this.state, absolute: true })];
    for (const [file, old] of files.map((file) => [file, readFileSync(file, "latin1")])) {
      const text = old.replace(/(?<="(?:at|reviewedAt)":)\d{13}/g, (time) => Number(time) + age);
      const bytes = Buffer.from(text, "latin1");
      if (text.includes('"reviewedAt"')) bytes.writeUInt32LE(Bun.hash.crc32(bytes.subarray(0, -4)), bytes.length - 4);
      writeFileSync(file, bytes);
    }
  }

  /** The store holds absolute paths, so it is used where it was made. */
  run(script) {
    const argv = [...sandboxed({ binary: CDSH, home: this.home }), "bash", "-ec", `cd shop; ${script}`];
    const { code, stdout, stderr } = this.call(argv);
    expect(code, stderr).toBe(0);
    return stdout;
  }

  changes() {
    return JSON.parse(this.run("cdsh changes --json"));
  }

  text(path) {
    return readFileSync(`${this.shop}/${path}`, "utf8");
  }
}

function publicPart({ id, session, at, checkout, command, files }) {
  const workingFiles = files.filter(({ path }) => !path.includes("/.git/"));
  return {
    id,
    session,
    at,
    checkout,
    command,
    files: workingFiles.map(({ path, change }) => `${change} ${path}`).sort(),
  };
}

sandboxTest("the release's changes are listed under the same ids, and new ones get higher ids", () => {
  const box = new ReleaseHome();
  const oldPart = () => box.changes().slice(-box.listed.length).map(publicPart);
  expect(box.listed.map(({ id }) => id)).toEqual([8, 7, 6, 5, 4, 3, 2, 1]);
  expect(oldPart()).toEqual(box.listed.map(publicPart));
  box.run("cdsh --session five -c 'echo new > later.txt'");
  const ids = box.changes().map(({ id }) => id);
  expect(new Set(ids).size).toBe(box.listed.length + 3);
  expect(box.changes()[0]).toMatchObject({ id: Math.max(...ids), session: "five" });
  expect(oldPart()).toEqual(box.listed.map(publicPart));
});

sandboxTest("the release's changes are shown as diffs", () => {
  const box = new ReleaseHome();
  const lines = box.run("for id in 1 2 3 4 6 8; do cdsh changes $id; done").split("\n");
  expect(lines).toEqual(expect.arrayContaining(["-old", "+new", "-unsaved", "+unsaved", "-y", "-2000"]));
  for (const name of ["tracked.txt", "notes/plan.md", "large.bin", "unnamed.txt", "undone.txt", "draft.md"])
    expect(lines.join("\n")).toContain(name);
});

sandboxTest("the release's changes are undone", () => {
  const box = new ReleaseHome();
  box.run("for id in 1 2 3 4 6 8; do cdsh undo $id --yes; done");
  const numbers = Array.from({ length: 2000 }, (_, index) => `${index + 1}\n`).join("");
  const texts = {
    "deleted.txt": "unsaved\n",
    "tracked.txt": "old\nunsaved\n",
    "notes/plan.md": "x\r\ny",
    "large.bin": "large\n".repeat(200_000),
    "compressed.txt": numbers,
    ".env": "KEY=dummy\n",
    "unnamed.txt": "unsaved\n",
    "../worktrees/shop/fix/draft.md": "unsaved\n",
  };
  for (const [path, text] of Object.entries(texts)) expect(box.text(path) === text, path).toBe(true);
  expect(["added.txt", "undone.txt"].filter((name) => existsSync(`${box.shop}/${name}`))).toEqual([]);
  expect(statSync(`${box.shop}/notes/plan.md`).mode & 0o777).toBe(0o600);
  expect(statSync(`${box.shop}/notes/empty`).isDirectory()).toBe(true);
  expect(readlinkSync(`${box.shop}/link`)).toBe("notes/plan.md");
  expect(box.run("git -C ../worktrees/shop/fix rev-parse --show-toplevel")).toBe(
    `${SANDBOX_HOME}/worktrees/shop/fix\n`,
  );
});

sandboxTest("a stash and a branch that were dropped come back, by undo or by the commands that it prints", () => {
  const box = new ReleaseHome();
  const commands = box.run("cdsh undo 7 --yes 2>&1").match(/\bgit (-C \S+ )?(branch side|stash store) [^`\n]*/g);
  box.run(commands.join("\n"));
  expect(box.run("git show stash:stashed.txt; git log -1 --format=%s side")).toBe("stashed\nside\n");
});

sandboxTest("the calls that the release left open become changes", () => {
  const box = new ReleaseHome();
  const changes = box.changes();
  for (const [session, name] of Object.entries({ three: "open-unnamed.txt", four: "open-named.txt" })) {
    const { id, files } = changes.find((change) => change.session === session);
    expect(files).toMatchObject([{ path: `${SANDBOX_HOME}/shop/${name}`, change: "deleted" }]);
    box.run(`cdsh undo ${id} --yes`);
    expect(box.text(name)).toBe("unsaved\n");
  }
});
