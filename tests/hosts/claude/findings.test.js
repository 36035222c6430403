import { expect, test } from "bun:test";
import { inspectSettings } from "../../../src/hosts/claude/install.ts";
import { onCleanUp, Scratch } from "../../support/scratch.js";

test.each([
  ['\ufeff{"env":{"CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR":"0"}}\r\n', null],
  ['{"disableAllHooks":true}', "disableAllHooks"],
  ['{"env":{"CLAUDE_CODE_SHELL":"/bin/bash"}}', "names another shell"],
  ['{"env":{"CLAUDE_CODE_SHELL_PREFIX":"/bin/log"}}', "CLAUDE_CODE_SHELL_PREFIX"],
  ["// a comment\n{}", "cannot read"],
])("a project's settings are inspected: %j", (text, fault) => {
  const scratch = new Scratch();
  const file = scratch.write("ws/.claude/settings.local.json", text);
  const before = process.cwd();
  onCleanUp(() => process.chdir(before));
  process.chdir(scratch.ws);
  const found = inspectSettings().filter(({ message }) => message.includes(file));
  expect(found).toEqual(fault ? [{ ok: false, message: expect.stringContaining(fault), fix: expect.any(String) }] : []);
});
