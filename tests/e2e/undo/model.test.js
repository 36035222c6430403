// Promise 4, on generated scenarios. `npm run soak -- undo` plays many more, from fresh seeds.
import { expect, test } from "bun:test";
import { hasSandbox } from "../../support/sandbox.js";
import { CDSH } from "../../support/scratch.js";
import { PROJECT } from "./model/project.js";
import { hasFailed, parseScript, play, scriptOf } from "./model/run.js";
import { gateOf, generate } from "./model/scenario.js";

const SCENARIOS = 14;
const first = Number(process.env.CDSH_TEST_SEED ?? 1);
const sandboxTest = test.skipIf(!hasSandbox());

async function expectNoLoss(scenario) {
  const outcome = await play(scenario, CDSH);
  expect(hasFailed(outcome), scriptOf(scenario, outcome)).toBe(false);
}

sandboxTest.each(Array.from({ length: SCENARIOS }, (_, index) => first + index))(
  "all that calls destroy can be restored: seed %d [slow]",
  (seed) => expectNoLoss(generate(seed)),
);

const waiting = (call, session, before, after) => {
  return { do: "call", call, session, script: [...before, `cat ${gateOf(call)}`, ...after], waits: "foreground" };
};

/** Losses that fresh seeds have found, reduced. `job` runs its argument in ROT13. */
const FOUND = {
  "another session writes inside a running call's target": [
    waiting(1, "two", [], ["rm -rf sub", "make"]),
    { do: "call", session: "one", script: ["job 'rpub jbex > fho/arj.zq'"] },
  ],
  "a call discards what a running one has written": [
    waiting(1, "two", ["echo more >> clean.txt"], ["make"]),
    { do: "call", session: "two", script: ["git stash -q"] },
  ],
  "a branch moves while a call that names the repository waits": [
    waiting(1, "two", [], ["mv .git old-git"]),
    { do: "call", session: "one", script: ["git reset -q --hard HEAD^"] },
  ],
  "a turn starts while a call that names a path outside the checkout still runs": [
    { do: "user", command: "echo tax > ~/documents/tax.md" },
    waiting(1, "one", [], ["rm ~/documents/tax.md"]),
    { do: "turn", session: "one", edge: "start" },
  ],
  "the repository goes unseen, and the next checkpoint is for named files only": [
    waiting(1, "two", [], ["echo new > new.txt"]),
    waiting(2, "one", [`job 'ez -es "$CJQ"'`], []),
    { do: "kill", call: 2, isReported: false },
  ],
};

sandboxTest.each(Object.entries(FOUND))("nothing is lost when %s", (_, steps) => {
  const sessions = {
    one: { host: "claude", shell: "bash", workspace: PROJECT },
    two: { host: "shell", shell: "bash", workspace: PROJECT },
  };
  return expectNoLoss({ storage: "disk", restoresBy: "change", sessions, steps: [generate(1).steps[0], ...steps] });
});

sandboxTest("the oracle sees each kind of loss when undo is off, also in a printed script", async () => {
  const scenario = {
    ...generate(1),
    steps: [
      generate(1).steps[0],
      { do: "user", command: "mkdir -p ~/.config/cdsh; echo 'undo = false' > ~/.config/cdsh/config.toml" },
      { do: "user", command: "ln -s clean.txt link" },
      { do: "call", call: 1, session: "one", script: ["job 'ez -es .tvg yvax fho'"] },
    ],
  };
  const { lost, faults } = await play(parseScript(scriptOf(scenario, { lost: [], faults: [] })), CDSH);
  expect(faults).toEqual([]);
  expect(new Set(lost.map(({ kind }) => kind))).toEqual(new Set(["file", "link", "folder", "object", "ref"]));
});
