import { expect, test } from "bun:test";
import fc from "fast-check";
import { parseWrapper } from "../../../src/hosts/claude/wrapper.ts";
import { wrapperAround } from "../../support/claude.js";

const PIECES = ["'", '"', "\\", "\n", " ", "$x", "é", " && eval ", "a", " && pwd -P >| /tmp/f", " < /dev/null", "# "];
const commands = fc.array(fc.constantFrom(...PIECES), { minLength: 1 }).map((pieces) => pieces.join(""));

test("any command comes back out of the wrapper, even one that imitates it", async () => {
  await fc.assert(
    fc.asyncProperty(commands, async (command) => {
      const script = wrapperAround(command, "/tmp/a b/claude-1-cwd");
      expect(await parseWrapper(script)).toMatchObject({ command, directoryFile: "/tmp/a b/claude-1-cwd" });
    }),
    { numRuns: 500 },
  );
});

test.each([
  ["one word", "true && eval pwd < /dev/null && pwd -P >| /t/cwd-1", "pwd"],
  ["a here-document", "true && eval 'cat <<X\nhi\nX' && pwd -P >| /t/cwd-1", "cat <<X\nhi\nX"],
  ["double quotes", 'true && eval "echo \'\\$a\' \\"b\\"" \\< /dev/null && pwd -P >| /t/cwd-1', "echo '$a' \"b\""],
  ["an eval in the set-up", "a && eval \"$(direnv export)\" && eval 'x y' && pwd -P >| /t/cwd-1", "x y"],
])("it reads %s", async (_, script, command) => {
  expect((await parseWrapper(script)).command).toBe(command);
});

test.each([
  "true && eval $x && pwd -P >| /t/cwd-1",
  "true && eval ls && pwd -P >| /t/cwd-1; rm x",
  "true && eval ls && pwd -P >| relative",
  "bash -c 'true && eval ls && pwd -P >| /t/cwd-1'",
])("another shape is not taken for it: %s", async (script) => {
  expect(await parseWrapper(script)).toBeNull();
});

test("the snapshot is found, also behind the sandbox's opening", async () => {
  const wrapper = await parseWrapper(
    "exec 3<&- || exit 126; source '/a b/s.sh' || true && eval ls && pwd -P >| /t/cwd-1",
  );
  expect(wrapper.snapshot()).toBe("/a b/s.sh");
});
