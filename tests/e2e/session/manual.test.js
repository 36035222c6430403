// Every example in the manual is run as typed.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { whyGuardIsUnavailable } from "../../../src/guard/enforce.ts";
import { shellQuote } from "../../../src/system/text.ts";
import { Scratch } from "../../support/scratch.js";

const ROOT = `${import.meta.dir}/../../..`;
const PAGES = ["README.md", ...new Bun.Glob("docs/**/*.md").scanSync(ROOT)].sort();

const SHOP = `git init -q -b main; mkdir docs step-3; touch login.js docs/a step-3/a
  printf '.env\\nnode_modules\\n' >.gitignore; git add -A; git commit -qm start; git tag v1.0
  mkdir -p node_modules/x; touch .env node_modules/x/index.js`;

/** What each page takes for granted. It runs in `~/shop`. */
const SET_UP = {
  "docs/workflows.md": "mkdir ~/hrms; cd ~/hrms",
  "docs/guard.md": `${SHOP}; export CDSH_SESSION=one; cd "$(cdsh worktree task)"`,
  "docs/landing.md": `${SHOP}; git -C "$(cdsh worktree fix-login)" commit -qm fix --allow-empty`,
  "docs/refused.md": `${SHOP}; cdsh --session ID session open`,
  "docs/relocation.md": "mkdir ~/shop-v2; cdsh --session ID session open",
};
const NEEDS_GUARD = ["README.md", "docs/workflows.md", "docs/guard.md", "docs/hosts/codex.md"];
/** The packaging tests install it. */
const INSTALLS = /^(git clone|npm install) /;

function blocksOf(page, language) {
  const pattern = new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, "gms");
  return [...readFileSync(`${ROOT}/${page}`, "utf8").matchAll(pattern)].map(([, block]) => block);
}

function runIn(page, steps, { onTerminal = false } = {}) {
  const box = new Scratch();
  box.write("home/.gitconfig", "[user]\nname = test\nemail = test@example.invalid\n");
  for (const program of ["claude", "codex", "npm"]) box.write(`bin/${program}`, "#!/bin/sh\n", 0o755);
  const script = box.write(
    "example",
    ["exec 2>&1", `{ ${SET_UP[page] ?? SHOP}; } >/dev/null 2>&1`, ...steps].join("\n"),
  );
  const options = { cwd: box.mkdir("home/shop"), env: { CDSH_SESSION: null, PAGER: "cat" } };
  return onTerminal
    ? agreeing(box, script, options)
    : box.call(["/bin/bash", script], options).stdout.replaceAll(box.home, "~");
}

/** Says yes to each question. One that is typed ahead is ignored, so it is typed again until the script has ended. */
async function agreeing(box, script, { cwd, env }) {
  let output = "";
  const data = (_, bytes) => {
    output += bytes.toString();
  };
  const child = Bun.spawn(["/bin/bash", script], { cwd, env: box.environment(env), terminal: { data } });
  const typing = setInterval(() => {
    child.terminal.write("y");
    setTimeout(() => child.terminal.closed || child.terminal.write("\r"), 100);
  }, 700);
  const code = await child.exited;
  clearInterval(typing);
  child.terminal.close();
  return { code, output };
}

const timeless = (text) => text.replace(/\b\d\d:\d\d\b/g, "TIME").replace(/\b[\da-f]{7}\.\.[\da-f]{7}\b/g, "COMMITS");

for (const page of PAGES) {
  const testIfAble = test.if(!NEEDS_GUARD.includes(page) || whyGuardIsUnavailable() === null);
  const transcript = blocksOf(page, "console").join("");
  if (transcript) {
    testIfAble(`${page} shows what its commands print`, () => {
      const steps = [...transcript.matchAll(/^\$ (.*)$/gm)].map(
        ([line, command]) => `printf '%s\\n' ${shellQuote(line)}; ${command}`,
      );
      expect(timeless(runIn(page, steps))).toBe(timeless(transcript));
    });
  }
  const lines = blocksOf(page, "sh").join("").split("\n").filter(Boolean);
  if (lines.length > 0) {
    testIfAble(`the commands in ${page} succeed`, async () => {
      const steps = ["set -ev", ...lines.filter((line) => !INSTALLS.test(line))];
      const { code, output } = await runIn(page, steps, { onTerminal: true });
      expect(code, output).toBe(0);
    });
  }
}

test("the README's settings are valid", () => {
  const box = new Scratch();
  box.write("home/.config/cdsh/config.toml", blocksOf("README.md", "toml")[0]);
  box.git("init", "-q");
  box.git("commit", "-qm", "start", "--allow-empty");
  expect(box.ok("worktree", "task")).toBe(`${box.home}/src/worktrees/ws/task`);
});
