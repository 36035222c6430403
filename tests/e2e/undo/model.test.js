// Promise 4, on generated scenarios. `npm run soak -- undo` plays many more, from fresh seeds.
import { expect, test } from "bun:test";
import { hasSandbox } from "../../support/sandbox.js";
import { CDSH } from "../../support/scratch.js";
import { hasFailed, parseScript, play, scriptOf } from "./model/run.js";
import { generate } from "./model/scenario.js";

const SCENARIOS = 20;
const first = Number(process.env.CDSH_TEST_SEED ?? 1);
const sandboxTest = test.skipIf(!hasSandbox());

sandboxTest.each(Array.from({ length: SCENARIOS }, (_, index) => first + index))(
  "all that calls destroy can be restored: seed %d",
  async (seed) => {
    const scenario = generate(seed);
    const outcome = await play(scenario, CDSH);
    expect(hasFailed(outcome), scriptOf(scenario, outcome)).toBe(false);
  },
);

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
