import { expect, test } from "bun:test";
import fc from "fast-check";
import { cleanUp } from "../../support/scratch.js";
import { Work } from "../../support/work.js";

// The oracle knows nothing of patches. Each branch writes only its own slots: lines of a file that all share, and files of
// their own. So "has the work" is a comparison of values.

const OWNERS = ["main", "low", "high"];
const SLOTS = OWNERS.flatMap((owner) => ["one", "two", "file"].map((name) => `${owner}-${name}`));
const slotsOf = (owner) => SLOTS.filter((slot) => slot.startsWith(owner));
const EMPTY = "none";
const SHARED = SLOTS.filter((slot) => !slot.endsWith("file"))
  .map((slot) => `${slot} ${EMPTY}\n${[1, 2, 3, 4].map((line) => `after ${slot} ${line}\n`).join("")}`)
  .join("");

const branch = fc.constantFrom("low", "high");
const commit = fc.record({ kind: fc.constant("commit"), branch, slot: fc.nat(2), clears: fc.boolean() });
const step = fc.oneof(
  { weight: 5, arbitrary: commit },
  {
    weight: 5,
    arbitrary: fc.record({
      kind: fc.constantFrom("squash", "squash", "pick", "merge", "update", "rebase"),
      branch,
      slot: fc.nat(2),
    }),
  },
  { weight: 2, arbitrary: fc.record({ kind: fc.constantFrom("advance", "overwrite"), branch, slot: fc.nat(2) }) },
);
const history = fc.record({
  isStacked: fc.boolean(),
  first: fc.array(commit, { minLength: 1, maxLength: 2 }),
  steps: fc.array(step, { minLength: 3, maxLength: 12, size: "max" }),
  order: fc.constantFrom(["low", "high"], ["high", "low"]),
  squashes: fc.boolean(),
});

class World extends Work {
  constructor(isStacked) {
    super({ shared: SHARED });
    this.bases = { low: "main", high: isStacked ? "low" : "main" };
    this.places = { main: this.ws, low: this.work("low") };
    this.touched = new Set();
    /** The values that the base had, and has replaced with one of its own. */
    this.replaced = new Set();
    this.copied = new Set();
    this.serial = 0;
  }

  values(ref) {
    const lines = this.user(`git grep -h -E '^(${OWNERS.join("|")})-' ${ref}`).split("\n");
    return {
      ...Object.fromEntries(SLOTS.map((slot) => [slot, EMPTY])),
      ...Object.fromEntries(lines.map((line) => line.split(" "))),
    };
  }

  set(name, slot, value) {
    const ofFile = value === EMPTY ? `rm -f ${slot}` : `echo ${slot} ${value} > ${slot}`;
    const edit = slot.endsWith("file") ? ofFile : `sed -i 's/^${slot} .*/${slot} ${value}/' shared`;
    return this.user(
      `${edit}; git add -A; git commit -qm '${slot} ${value}' >/dev/null && echo made || true`,
      this.places[name],
    );
  }

  /** A step that meets a conflict does not happen. */
  attempt(name, script) {
    this.user(
      `(${script}) >/dev/null 2>&1 || { git rebase --abort || git reset -q --hard; } 2>/dev/null`,
      this.places[name],
    );
  }

  play({ kind, branch, slot: at, clears }) {
    const [base, slot, value] = [this.bases[branch], slotsOf(branch)[at], `v${++this.serial}`];
    const own = `git rev-list --no-merges --grep=^${branch}- ${base}..${branch}`;
    if (kind === "commit" && this.set(branch, slot, clears ? EMPTY : value)) this.touched.add(slot);
    if (kind === "squash") this.attempt(base, `git merge --squash ${branch} && git commit -m squashed`);
    if (kind === "pick") this.attempt(base, `git cherry-pick -x $(${own} | tail -${at + 1} | head -1)`);
    if (kind === "squash" || kind === "pick") this.copied.add(branch);
    // On top of a copy, git's own merge keeps what the branch has since taken back.
    if (kind === "merge" && !this.copied.has(branch)) this.attempt(base, `git merge --no-ff --no-edit ${branch}`);
    if (kind === "update") this.attempt(branch, `git merge --no-edit ${base}`);
    // The branch under a stack is not rewritten: git itself would then take its old commits for the upper one's.
    if (kind === "rebase" && this.bases.high !== branch) this.attempt(branch, `git rebase ${base}`);
    if (kind === "advance") this.set("main", slotsOf("main")[at], value);
    const old = kind === "overwrite" && base === "main" ? this.values(base)[slot] : EMPTY;
    if (old !== EMPTY && this.set(base, slot, value)) this.replaced.add(old);
  }

  /** The base's values, once it has the branch's work. */
  expected(branch) {
    const [own, theirs] = [this.values(branch), this.values(this.bases[branch])];
    // What has been merged into the lower branch of a stack is that one's work too.
    const slots = [...slotsOf(branch), ...(branch === "low" && this.bases.high !== "main" ? slotsOf("high") : [])];
    const work = slots.filter((slot) => this.touched.has(slot) && !this.replaced.has(own[slot]));
    return { ...theirs, ...Object.fromEntries(work.map((slot) => [slot, own[slot]])) };
  }
}

test("nothing is called merged whose work is missing, and a target gains exactly the own commits' work [slow]", async () => {
  const seen = { merged: 0, landed: 0, refused: 0 };
  const check = async ({ isStacked, first, steps, order, squashes }) => {
    await cleanUp();
    const world = new World(isStacked);
    for (const each of first) world.play({ ...each, branch: "low" });
    world.places.high = world.enter("high", "--from", world.bases.high, { env: { CDSH_SESSION: null } }).tree;
    for (const each of steps) world.play(each);
    for (const branch of order) {
      const base = world.bases[branch];
      const [expected, before, row] = [world.expected(branch), world.values(base), world.listed()[branch]];
      expect(row.base).toBe(base);
      if (row.merged) expect(before).toEqual(expected);
      const refs = world.branches();
      const { code, stderr } = world.mine("land", branch, "--yes", ...(squashes ? ["--squash"] : []));
      seen[row.merged ? "merged" : code === 0 ? "landed" : "refused"]++;
      if (code === 0) expect(world.values(base), stderr).toEqual(expected);
      else
        expect([stderr, world.branches()]).toEqual([expect.stringMatching(/conflicts with|would (lose|drop)/), refs]);
      if (code === 0 && branch === "low") world.bases.high = "main";
    }
  };
  await fc.assert(fc.asyncProperty(history, check), { numRuns: Number(process.env.CDSH_TEST_HISTORIES ?? 10) });
  if (process.env.CDSH_TEST_HISTORIES) console.log(seen);
  expect(seen.landed).toBeGreaterThan(seen.refused);
}, 3_600_000);
