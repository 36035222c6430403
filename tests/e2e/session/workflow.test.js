import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { backEndFault } from "../../../src/guard/enforce.ts";
import { shellQuote } from "../../../src/system/text.ts";
import { Scratch } from "../../support/scratch.js";

/** Runs the `console` blocks of a page as one shell session, which must print what the page shows. */
function expectTranscript(page, folder, setUp = "") {
  const box = new Scratch();
  const blocks = readFileSync(`${import.meta.dir}/../../../${page}`, "utf8").matchAll(/^```console\n(.*?)^```/gms);
  const transcript = [...blocks].map(([, block]) => block).join("");
  const steps = [...transcript.matchAll(/^\$ (.*)$/gm)].map(
    ([line, command]) => `printf '%s\\n' ${shellQuote(line)}; ${command}`,
  );
  const options = { cwd: box.mkdir(`home/${folder}`), env: { CDSH_SESSION: null } };
  const { stdout } = box.call(["/bin/bash", "--norc", "-c", ["exec 2>&1", setUp, ...steps].join("\n")], options);
  expect(steps.length).toBeGreaterThan(3);
  expect(stdout.replaceAll(box.home, "~")).toBe(transcript);
}

test("the first example is real", () => expectTranscript("docs/concepts.md", "shop", "mkdir -p packages/api"));

test.if(backEndFault() === null)("the README's two agents run as written", () => {
  const repository = "git init -q; git -c user.name=test -c user.email=test@example.invalid commit -qm a --allow-empty";
  const setUp = `{ ${repository}; cdsh setup --yes --worktrees --fence --environment; } >/dev/null 2>&1`;
  expectTranscript("README.md", "shop", setUp);
});

test.if(backEndFault() === null)("the workflow page runs as written", () =>
  expectTranscript("docs/workflows.md", "hrms"),
);
