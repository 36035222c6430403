import { expect, test } from "bun:test";
import fc from "fast-check";
import { readShellArguments } from "../../src/shell/arguments.ts";
import { Scratch } from "../support/scratch.js";

const OPTIONS = {
  bash: [
    ["-e"],
    ["+u"],
    ["-o", "pipefail"],
    ["-O", "extglob"],
    ["-eo", "nounset"],
    ["+O", "nocaseglob"],
    ["-oO", "noclobber", "extglob"],
  ],
  zsh: [["-e"], ["+u"], ["-o", "pipefail"], ["-onoclobber"], ["-eo", "nounset"], ["--no-rcs"]],
};

for (const [shell, options] of Object.entries(OPTIONS)) {
  test.if(Bun.which(shell) !== null)(`the command is the argument that ${shell} runs`, () => {
    const box = new Scratch();
    const some = fc.array(fc.constantFrom(...options), { maxLength: 3 }).map((chosen) => chosen.flat());
    fc.assert(
      fc.property(
        some,
        fc.constantFrom("-c", "-ec", "-ce"),
        some,
        fc.constantFrom([], ["--"]),
        (before, flag, after, end) => {
          const args = [...before, flag, ...after, ...end, "echo first", "echo second", "-c"];
          const { commandIndex } = readShellArguments(args, shell);
          expect(`echo ${box.call([shell, ...args]).stdout.trim()}`).toBe(args[commandIndex]);
        },
      ),
      { numRuns: 60 },
    );
  });
}

test.each([[[]], [["script.sh", "-c", "x"]], [["-s", "a"]], [["-c"]], [["--rcfile", "-c", "x"]], [["--norc", "x"]]])(
  "%j has no command",
  (args) => {
    expect(readShellArguments(args, "bash").commandIndex).toBeNull();
  },
);
