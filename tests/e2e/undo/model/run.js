// Plays a scenario in a sandbox of its own, makes a failing one smaller, and describes it.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { SANDBOX_HOME, sandboxed } from "../../../support/sandbox.js";
import { hiddenScripts } from "./commands.js";

const LOSSES_SHOWN = 8;

/** Returns `{ lost, faults, counts, log }`. */
export async function play(scenario, binary) {
  const home = scenario.storage === "memory" ? undefined : mkdtempSync(`${tmpdir()}/cdsh-model-`);
  const mounts = scenario.storage === "split" ? ["--tmpfs", `${SANDBOX_HOME}/.local`] : [];
  const player = Bun.spawn([...sandboxed({ binary, home, mounts }), "bun", "/opt/tests/e2e/undo/model/player.js"], {
    stdio: [Buffer.from(JSON.stringify(scenario)), "pipe", "pipe"],
  });
  const [stdout, stderr, code] = await Promise.all([player.stdout.text(), player.stderr.text(), player.exited]);
  if (home) {
    Bun.spawnSync(["chmod", "-R", "u+rwx", home]);
    rmSync(home, { recursive: true, maxRetries: 5 });
  }
  return code === 0 ? JSON.parse(stdout) : { lost: [], faults: [`the player failed: ${stderr}`], counts: {}, log: [] };
}

export function hasFailed({ lost, faults }) {
  return lost.length + faults.length > 0;
}

/** Drops each step and each statement that the failure does not need. The first step makes the repository. */
export async function reduce(scenario, outcome, binary) {
  let best = { scenario, outcome };
  const attempt = async (steps) => {
    const smaller = { ...scenario, steps };
    const result = await play(smaller, binary);
    const failsAlike = outcome.lost.length > 0 ? result.lost.length > 0 : result.faults.length > 0;
    if (failsAlike) best = { scenario: smaller, outcome: result };
    return failsAlike;
  };
  for (let index = scenario.steps.length - 1; index > 0; index--) {
    if (await attempt(best.scenario.steps.toSpliced(index, 1))) continue;
    for (let part = (best.scenario.steps[index].script?.length ?? 0) - 1; part >= 0; part--) {
      const { steps } = best.scenario;
      const script = steps[index].script.toSpliced(part, 1);
      if (script.length > 0) await attempt(steps.with(index, { ...steps[index], script }));
    }
  }
  return best;
}

/** JSON Lines, which `parseScript` reads back: the settings, and then one step a line. `#` opens a comment. */
export function scriptOf({ steps, ...settings }, { lost, faults }) {
  const losses = lost.map(
    ({ kind, path, state, by }) => `step ${by} lost the ${kind} ${JSON.stringify(path)}: ${state}`,
  );
  const more = losses.length > LOSSES_SHOWN ? [`and ${losses.length - LOSSES_SHOWN} more`] : [];
  const comment = (text) => text.replace(/^/gm, "# ");
  return [
    ...[...faults, ...losses.slice(0, LOSSES_SHOWN), ...more].map(comment),
    comment("To play this again, save it and run: npm run soak -- undo --replay FILE"),
    JSON.stringify(settings),
    ...steps.flatMap((step, index) => [
      JSON.stringify({ step: index + 1, ...step }),
      ...hiddenScripts(step.script?.join("; ") ?? "").map((script) => comment(`  job runs: ${script}`)),
    ]),
  ].join("\n");
}

export function parseScript(text) {
  const [settings, ...steps] = Bun.JSONL.parse(text.replace(/^#.*$/gm, ""));
  return { ...settings, steps: steps.map(({ step: _, ...step }) => step) };
}
