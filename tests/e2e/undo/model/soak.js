// `npm run soak -- undo [COUNT] [--seed FIRST] [--reduce] [--replay FILE]`
import { parseArgs } from "node:util";
import { BUILT } from "../../../support/binary.js";
import { hasSandbox } from "../../../support/sandbox.js";
import { hasFailed, parseScript, play, reduce, scriptOf } from "./run.js";
import { generate } from "./scenario.js";

const { values: options, positionals } = parseArgs({
  args: process.argv.slice(process.argv.indexOf("undo") + 1),
  allowPositionals: true,
  options: { seed: { type: "string" }, reduce: { type: "boolean" }, replay: { type: "string" } },
});
const binary = process.env.CDSH_TEST_BINARY ?? BUILT;
const count = options.replay ? 1 : Number(positionals[0] ?? 1000);
const first = Number(options.seed ?? crypto.getRandomValues(new Uint32Array(1))[0]);
if (!Number.isInteger(count) || !Number.isInteger(first)) throw new Error("COUNT and --seed are whole numbers");
if (!hasSandbox()) throw new Error("generated commands run only in bubblewrap, which is missing or cannot start");

const totals = { scenarios: 0, "failed scenarios": 0, "items lost": 0, "other faults": 0 };
let isInterrupted = false;
process.on("SIGTERM", () => {
  isInterrupted = true;
});

for (let seed = first; seed < first + count && !isInterrupted; seed++) {
  const scenario = options.replay ? parseScript(await Bun.file(options.replay).text()) : generate(seed);
  const outcome = await play(scenario, binary);
  const { lost, faults, counts, log } = outcome;
  const own = {
    scenarios: 1,
    "failed scenarios": +hasFailed(outcome),
    "items lost": lost.length,
    "other faults": faults.length,
  };
  for (const [name, number] of Object.entries({ ...own, ...counts })) totals[name] = (totals[name] ?? 0) + number;
  if (options.replay) console.log(log.join("\n"));
  if (!hasFailed(outcome)) continue;
  const shown = options.reduce ? await reduce(scenario, outcome, binary) : { scenario, outcome };
  console.log(`${scriptOf(shown.scenario, shown.outcome)}\n`);
}
if (!options.replay) console.log(`seeds ${first} to ${first + totals.scenarios - 1}`);
for (const [name, number] of Object.entries(totals)) console.log(`${String(number).padStart(8)}  ${name}`);
process.exit(totals["failed scenarios"] === 0 ? 0 : 1);
