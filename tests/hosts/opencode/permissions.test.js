import { expect, test } from "bun:test";
import { concernsOnlyFolders, withFolders, withRulesRepeated } from "../../../src/hosts/opencode/permissions.ts";

const order = (permissions) => Object.entries(withFolders(permissions, ["/pool"]).external_directory).join(" ");

test("ours outrank a general ask, and every denial outranks ours", () => {
  expect(order(undefined)).toBe("/pool/*,allow");
  expect(order({ external_directory: "deny" })).toBe("/pool/*,allow *,deny");
  expect(order({ external_directory: { "*": "ask", "/pool/x/*": "deny" } })).toBe("*,ask /pool/*,allow /pool/x/*,deny");
  expect(withFolders("deny", ["/pool"])).toBe("deny");
  expect(withFolders({}, ["/po*"])).toEqual({});
});

test("a question is ours only if all of it lies in the folders", () => {
  const questions = [["/pool/a/*"], ["/pool/a/*", "/etc/*"], ["/pool-2/*"], ["/pool/../*"], []];
  expect(questions.map((patterns) => concernsOnlyFolders(patterns, ["/pool"]))).toEqual([
    true,
    false,
    false,
    false,
    false,
  ]);
});

test("a rule that closes a path in the project closes it in the worktrees, and nothing is opened there", () => {
  const edit = { "*": "ask", "*.pem": "deny", "vault/*": "deny", "docs/*": "allow" };
  const repeated = withRulesRepeated({ edit, bash: { "rm *": "deny" } }, "/a/shop", ["/pool", "/a/beside"]);
  expect(Object.keys(repeated.edit).join(" ")).toBe("* *.pem vault/* ../../pool/*/vault/* ../beside/vault/* docs/*");
  expect(repeated.bash).toEqual({ "rm *": "deny" });
});
