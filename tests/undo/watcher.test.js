import { afterEach, expect, test } from "bun:test";
import * as fs from "node:fs";
import fc from "fast-check";
import { audit } from "../../src/undo/recorder/audit.ts";
import { Watcher } from "../../src/undo/recorder/watcher.ts";
import { entryOf } from "../../src/undo/scan/entry.ts";
import { itemsIn, pathIn } from "../../src/undo/scan/tree.ts";
import { takeCheckpoint } from "../../src/undo/timeline/checkpoint.ts";
import { CheckpointContext } from "../../src/undo/timeline/context.ts";
import { Snapshot } from "../../src/undo/timeline/snapshot.ts";
import { Scratch } from "../support/scratch.js";

const { CDSH_HOME } = process.env;
afterEach(() => {
  if (CDSH_HOME === undefined) delete process.env.CDSH_HOME;
  else process.env.CDSH_HOME = CDSH_HOME;
});

const blobId = (bytes) => new Bun.SHA1().update(`blob ${bytes.length}\0`).update(bytes).digest("hex");

/** The oracle: a plain walk that reads every file. */
function onDisk(path, found = {}) {
  const facts = fs.lstatSync(path);
  const bytes = facts.isDirectory() ? null : facts.isFile() ? fs.readFileSync(path) : fs.readlinkSync(path, "buffer");
  found[path] = `${facts.isSymbolicLink() ? 0 : facts.mode & 0o7777} ${bytes ? blobId(bytes) : "folder"}`;
  if (facts.isDirectory()) for (const name of fs.readdirSync(path)) onDisk(`${path}/${name}`, found);
  return found;
}

function inTree({ tree }) {
  const entries = [...tree].flatMap(([folder, listing]) =>
    itemsIn(listing).map((item) => [pathIn(folder, item.name), entryOf(item)]),
  );
  return Object.fromEntries(entries.map(([path, { mode, content = "folder" }]) => [path, `${mode} ${content}`]));
}

/** A workspace with enough files to be watched, and a process that takes its checkpoints as a recorder does. */
class Watched {
  constructor(allowance = 1000) {
    this.box = new Scratch();
    this.root = this.box.ws;
    process.env.CDSH_HOME = this.box.state;
    for (let number = 0; number < 510; number++) this.box.write(`ws/many/${number % 3}/${number}`, "");
    for (const path of ["a/f", "a/b/f", "c/f", "f"]) this.box.write(`ws/${path}`, `${path}\n`);
    this.watcher = Watcher.open(allowance);
    this.context = new CheckpointContext(this.watcher);
    this.check();
  }

  check() {
    takeCheckpoint({ root: this.root, limit: 1 << 30 }, this.context, () => {});
    const expected = onDisk(this.root);
    expect(inTree(this.context.snapshots.get(this.root))).toEqual(expected);
    // As a process without the recorder finds it, from the snapshot's file and the log.
    expect(inTree(new Snapshot(this.root))).toEqual(expected);
  }

  audit() {
    audit(
      this.watcher,
      () => this.context.watchedTrees(),
      () => {},
    );
  }

  close() {
    fs.closeSync(this.watcher.descriptor);
  }
}

const OPERATIONS = {
  write: (p, _, n) => fs.writeFileSync(p, `${n}`),
  append: (p) => fs.appendFileSync(p, "more"),
  remove: (p) => fs.rmSync(p, { recursive: true }),
  folder: (p) => fs.mkdirSync(`${p}/b`, { recursive: true }),
  rename: (p, q) => fs.renameSync(p, q),
  chmod: (p, _, n) => fs.chmodSync(p, 0o700 | (n % 64)),
  hardLink: (p, q) => fs.linkSync(p, q),
  link: (p, q) => fs.symlinkSync(q, p),
  moveOut: (p, _, n, outside) => fs.renameSync(p, `${outside}/${n % 2}`),
  moveIn: (p, _, n, outside) => fs.renameSync(`${outside}/${n % 2}`, p),
  map: (p, _, n) =>
    Bun.spawnSync([process.execPath, "-e", `const m = Bun.mmap(process.argv[1]); if (m.length) m[0] = ${n}`, p]),
};
const place = fc.constantFrom("a", "a/f", "a/b", "a/b/f", "c", "c/f", "c/b", "c/b/f", "f", "d", "d/f");
const kind = fc.oneof(
  { weight: 40, arbitrary: fc.constantFrom(...Object.keys(OPERATIONS).slice(0, -1)) },
  { weight: 1, arbitrary: fc.constant("map") },
);
const rounds = fc.array(fc.array(fc.tuple(kind, place, place, fc.nat(255)), { minLength: 1, maxLength: 6 }), {
  minLength: 3,
  maxLength: 10,
});

const onLinux = test.skipIf(process.platform !== "linux");

onLinux(
  "after any file operations, a checkpoint from hints holds what a plain walk finds [slow]",
  () => {
    const property = fc.property(rounds, fc.constantFrom(1000, 1000, 4), (all, allowance) => {
      const watched = new Watched(allowance);
      for (const round of all) {
        for (const [name, p, q, n] of round) {
          try {
            OPERATIONS[name](`${watched.root}/${p}`, `${watched.root}/${q}`, n, watched.box.other);
          } catch (error) {
            if (!error.code) throw error;
          }
          // A name that lives for less than one round leaves no trace of its file.
          if (name === "hardLink") watched.check();
        }
        watched.check();
      }
      watched.close();
    });
    fc.assert(property, { numRuns: Number(process.env.UNDO_RUNS ?? 25) });
  },
  600_000,
);

onLinux("a flood that overflows the queue, and a root that is replaced, are scanned", () => {
  const watched = new Watched();
  const { root, watcher } = watched;
  const length = Number(fs.readFileSync("/proc/sys/fs/inotify/max_queued_events", "utf8"));
  for (let number = 0; number <= length; number++) fs.utimesSync(`${root}/many/0/${(number % 2) * 3}`, 1, 1);
  fs.writeFileSync(`${root}/a/b/f`, "after the flood");
  watched.check();
  expect(watcher.epoch).toBe(1);
  fs.renameSync(root, `${root}.old`);
  fs.cpSync(`${root}.old`, root, { recursive: true });
  watched.check();
  fs.writeFileSync(`${root}/c/f`, "in the new folder");
  watched.check();
  watched.close();
});

onLinux("a file that stays mapped, or has a name outside, is read once the audit has found it", () => {
  const watched = new Watched();
  const { root, box } = watched;
  const mapped = Bun.mmap(`${root}/a/b/f`);
  fs.linkSync(`${root}/c/f`, `${box.other}/twin`);
  watched.check();
  watched.audit();
  mapped[0] = 33;
  fs.writeFileSync(`${box.other}/twin`, "through the other name");
  watched.check();
  watched.close();
});

onLinux("a checkpoint reads only the folders that changed", () => {
  const watched = new Watched();
  const snapshot = watched.context.snapshots.get(watched.root);
  fs.writeFileSync(`${watched.root}/a/b/f`, "new");
  expect(watched.context.suspectsIn(snapshot)).toEqual([`${watched.root}/a/b`]);
  watched.check();
  expect(watched.context.suspectsIn(snapshot)).toEqual([]);
  watched.close();
});
