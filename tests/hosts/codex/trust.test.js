import { expect, test } from "bun:test";
import { untrustedEvents } from "../../../src/hosts/codex/install.ts";

const ours = { matcher: "^Bash$", hooks: [{ type: "command", command: "/bin/cdsh hook codex || exit 2" }] };
const theirs = { hooks: [{ type: "command", command: "lint" }] };

// As Codex 0.177.3 reports it for that hook.
const HASH = "sha256:012f7067213530f40840fbed74a5f5af3c8cc86df5c876fe674e5021e1e719db";

function untrusted(groups, state) {
  const config = { hooks: { state: { "/h/hooks.json:pre_tool_use:1:0": state } } };
  return untrustedEvents("/h/hooks.json", { hooks: { PreToolUse: groups, Stop: [theirs] } }, config);
}

test("trust is for one hook, as it stands, in its place", () => {
  expect(untrusted([theirs, ours], { trusted_hash: HASH })).toEqual([]);
  expect(untrusted([theirs, ours], undefined)).toEqual(["PreToolUse"]);
  expect(untrusted([theirs, ours], { trusted_hash: HASH, enabled: false })).toEqual(["PreToolUse"]);
  expect(untrusted([theirs, { ...ours, matcher: "." }], { trusted_hash: HASH })).toEqual(["PreToolUse"]);
  expect(untrusted([ours, theirs], { trusted_hash: HASH })).toEqual(["PreToolUse"]);
});
