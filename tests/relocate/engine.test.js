import { expect, test } from "bun:test";
import { appendFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildGuard } from "../../src/guard/build.ts";
import { planRelocation, recoverRelocations, relocateNow } from "../../src/relocate/relocation.ts";
import { openSession } from "../../src/session/session.ts";
import { readGuard, writeGuard } from "../../src/session/store/guard-record.ts";
import { readRecord } from "../../src/session/store/store.ts";
import { DshHome } from "../support/dsh-home.js";
import { cleanUp, onCleanUp, Scratch } from "../support/scratch.js";
import { systemFault, watchingWrites } from "./faults.js";

const SLOW = 240_000;

/** A guarded session with a subagent, an extra file and both side files. */
function scene() {
  const scratch = new Scratch();
  const { HOME } = process.env;
  process.env.HOME = scratch.home;
  onCleanUp(() => Object.assign(process.env, { HOME }));
  // Plain logs, because the Zstandard addon is only embedded by the build.
  const dsh = new DshHome(scratch, { plain: true });
  const log = dsh.add("a");
  dsh.addSubagent("child", "a");
  dsh.addSideFiles("a");
  scratch.write(join(dsh.folder("a"), "session.lock"), "");
  openSession({ id: "a", host: "dsh", workspace: scratch.ws });
  writeGuard("a", buildGuard({ write: [scratch.ws], read: null, worktreeOf: null }));
  const plan = () => planRelocation({ id: "a", target: scratch.other });
  const expectWhollyAt = (directory) => {
    for (const id of ["a", "child"]) dsh.expectAt(id, directory);
    expect(dsh.load("session_projcache").tables.sessions.a.identity.cwd).toBe(directory);
    expect(dsh.load("message_feedback").tables.sessions.a.session.cwd).toBe(directory);
    expect([readRecord("a").workspace, ...readGuard("a").write]).toEqual([directory, directory]);
    dsh.expectNoLeftovers();
  };
  const killedAt = (...steps) =>
    scratch.call([process.execPath, join(import.meta.dir, "faults.js"), "a", scratch.other, ...steps.map(String)]).code;
  return { scratch, dsh, log, plan, expectWhollyAt, killedAt };
}

/** The writes of a move that goes well, as "name last-argument". */
async function writesOfAMove() {
  const plan = await scene().plan();
  const writes = [];
  await watchingWrites(
    ({ name, args }) => writes.push(`${name} ${args.findLast((arg) => typeof arg === "string")}`),
    () => relocateNow(plan),
  );
  await cleanUp();
  expect(writes.length).toBeGreaterThan(50);
  return writes;
}

test("the sweeps reach the atomic writer", async () => {
  expect(await writesOfAMove()).toContainEqual(expect.stringMatching(/^renameSync .*\/moves\/\w+\.json$/));
});

const stepOf = (writes, pattern) => writes.findIndex((write) => pattern.test(write)) + 1;

for (const [title, code, strikes] of [
  ["a failure at any step", "EIO", (at, { step }) => step === at],
  ["a disk that fills up at any step", "ENOSPC", (at, { step, needsSpace }) => step >= at && needsSpace],
]) {
  test(
    `${title} leaves the session whole [slow]`,
    async () => {
      const { length } = await writesOfAMove();
      let failures = 0;
      for (let at = 1; at <= length; at++) {
        const { scratch, dsh, plan, expectWhollyAt } = scene();
        const [before, planned] = [dsh.snapshot(), await plan()];
        let failure = null;
        await watchingWrites(
          (write) => {
            if (strikes(at, write)) throw systemFault(code);
          },
          () => relocateNow(planned).catch((error) => (failure = error)),
        );
        // Taking back cdsh's own record needs space too. Without any, the move is left for the next run to finish.
        const isLeft = code === "ENOSPC" && failure?.message.includes("`cdsh relocate` finishes");
        if (failure && !isLeft) {
          failures++;
          expect(failure.message).toContain("injected");
          expect(dsh.snapshot(), `step ${at}: ${failure.message}`).toEqual(before);
        }
        await recoverRelocations();
        expectWhollyAt(failure && !isLeft ? scratch.ws : scratch.other);
        await cleanUp();
      }
      expect(failures).toBeGreaterThan(length / 2);
    },
    SLOW,
  );
}

async function expectRecovery({ scratch, dsh, expectWhollyAt }) {
  for (const id of ["a", "child"]) expect(dsh.copies(id).length).toBeLessThanOrEqual(1);
  const states = (await recoverRelocations()).map(({ state }) => state);
  expect(states).not.toContain("stuck");
  const { workspace } = readRecord("a");
  if (states.length > 0) expect(workspace).toBe(states[0] === "finished" ? scratch.other : scratch.ws);
  expectWhollyAt(workspace);
  await cleanUp();
  return states;
}

test(
  "a kill at any step is finished or undone [slow]",
  async () => {
    const seen = new Set();
    for (let at = 1, current = scene(); current.killedAt(at) === "SIGKILL"; at++, current = scene()) {
      for (const state of await expectRecovery(current)) seen.add(state);
    }
    expect([...seen]).toEqual(["undone", "finished"]);
  },
  SLOW,
);

test(
  "so is a kill at any step of a rollback [slow]",
  async () => {
    const failAt = stepOf(await writesOfAMove(), /^renameSync .*guard\.json$/);
    const seen = new Set();
    for (let at = failAt + 1, current = scene(); current.killedAt(at, failAt) === "SIGKILL"; at++, current = scene()) {
      for (const state of await expectRecovery(current)) seen.add(state);
    }
    expect([...seen]).toEqual(["finished", "undone"]);
  },
  SLOW,
);

test("what the host adds after a kill survives the recovery", async () => {
  const step = stepOf(await writesOfAMove(), /^renameSync .*workspace\.json$/);
  const { scratch, dsh, killedAt } = scene();
  expect(killedAt(step)).toBe("SIGKILL");
  const moved = join(dsh.folder("a", scratch.other), "session.jsonl");
  appendFileSync(moved, "a later turn");
  dsh.change("workspace", ({ global }) => global.archivedSessionIds.push("later"));

  expect(scratch.cdsh("relocate", "--session", "a").stderr).toContain("has been finished");
  expect(readFileSync(moved, "latin1")).toEndWith("a later turn");
  expect(dsh.load("workspace").global.archivedSessionIds).toEqual(["later"]);
  dsh.expectAt("child", scratch.other);
});

test("a write to the log during the move stops it, and is kept", async () => {
  const { dsh, log, plan } = scene();
  const staged = () => readdirSync(dsh.path).find((name) => name.startsWith(".cdsh-move-"));
  const appendLate = () => existsSync(join(dsh.path, staged(), "new-1")) && appendFileSync(log, "late");
  await expect(relocateNow(await plan(), appendLate)).rejects.toThrow("was written to during the relocation");
  expect(readFileSync(log, "latin1")).toEndWith("late");
  dsh.expectNoLeftovers();
});

test("a copy that differs is caught", async () => {
  const { scratch, dsh, plan, expectWhollyAt } = scene();
  const damage = ({ step }) => {
    const staged = readdirSync(dsh.path).find((name) => name.startsWith(".cdsh-move-"));
    const copy = join(dsh.path, staged, "new-0/session.jsonl");
    if (step === "copying") writeFileSync(copy, Buffer.from(readFileSync(copy)).fill(0, 40, 41));
  };
  await expect(relocateNow(await plan(), damage)).rejects.toThrow("does not match");
  expectWhollyAt(scratch.ws);
});

test("progress rises to its total", async () => {
  const reports = [];
  await relocateNow(await scene().plan(), (progress) => reports.push(progress));
  expect(reports.map(({ step }) => step)).toEqual(["copying", "verifying", "copying", "verifying"]);
  expect(reports.at(-1).done).toBe(reports[0].total);
});
