import { expect, test } from "bun:test";
import { readFileSync, rmSync } from "node:fs";
import fc from "fast-check";
import { script } from "../../script/bash-scripts.js";
import { Scratch } from "../../support/scratch.js";

const RUNS = Number(process.env.PROPERTY_RUNS ?? 60);
const OPENINGS = [
  "",
  "",
  "set -e; ",
  "set -u\n",
  "trap 'echo bye $?' EXIT; ",
  "set -e; trap 'echo err $?' ERR; ",
  ". ./own-trap; ",
];
const ENDINGS = [
  "",
  "",
  "\nexit",
  "\nexit 4",
  "\nexec env true",
  "\nenv false",
  '\necho "$? $_"',
  "\ntrue && env true",
  "\nfalse || env true",
];
const BREAKS = ["", "", "", "", "", "", "\n)", "\nfi", "\necho 'open", "\nfor do", "\n;;", "\na | | b", "\n{ cd sub }"];

const command = fc
  .tuple(fc.constantFrom(...OPENINGS), script, fc.constantFrom(...ENDINGS), fc.constantFrom(...BREAKS))
  .map((parts) => parts.join(""));

/** Where bash's top-level shell ends, and whether the last thing that it ran was a cd that worked. */
function witness(box, text) {
  const log = `${box.root}/trace`;
  const start = box.write("trace.sh", `exec 2>${log}; PS4='+@$BASH_SUBSHELL@$PWD@'; set -x`);
  // Every way of leaving runs a traced command afterwards, or has been traced in the last directory itself.
  const { code } = box.call(["bash", "--norc", "-c", `${text}\n{ :; } # end`], { env: { BASH_ENV: start } });
  const lines = [...readFileSync(log, "utf8").matchAll(/^\++@0@([^@]*)@/gm)];
  rmSync(log);
  return { directory: lines.at(-1)?.[1] ?? box.ws, code };
}

test.each(["last", "always", "never"])(
  "in mode %s, a command gives bash's output and status, and ends where it should [slow]",
  (CDSH_FOLLOW) => {
    const box = new Scratch();
    box.env.CDSH_SHELL = null;
    box.mkdir("ws/sub/sub");
    box.write("ws/own-trap", "trap 'echo theirs' EXIT\n");
    let calls = 0;
    let moves = 0;
    fc.assert(
      fc.property(command, (text) => {
        const env = { CDSH_FOLLOW, CDSH_SESSION: `s${calls++}` };
        const real = box.call(["bash", "--norc", "-c", text]);
        const ours = box.sh(text, { env });
        expect({ ...ours, stderr: ours.stderr.replace(/^cdsh: .*\n/gm, "") }).toEqual(real);

        const directory = box.ok("pwd", { env });
        const announced = [...ours.stderr.matchAll(/^cdsh: now in (.*)$/gm)].map(([, path]) => path);
        expect(announced.at(-1) ?? box.ws).toBe(directory);
        if (directory !== box.ws) moves++;
        if (CDSH_FOLLOW === "never" || /syntax error|unexpected EOF/.test(real.stderr)) expect(directory).toBe(box.ws);
        else if (ours.stderr.includes("could not parse")) expect(directory).toBe(box.ws);
        else if (CDSH_FOLLOW === "always" || directory !== box.ws) expect(directory).toBe(witness(box, text).directory);
      }),
      { numRuns: RUNS },
    );
    expect(moves > 0).toBe(CDSH_FOLLOW !== "never");
  },
  600_000,
);
