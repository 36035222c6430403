import { expect, test } from "bun:test";
import { isClaude, projectAround, projectKey } from "../../../src/hosts/claude/home.ts";

test("a key has one dash for each UTF-16 unit that is not a letter or digit", () => {
  expect(projectKey("/a/My_app.é😀")).toBe("-a-My-app----");
});

test("long directories that differ only past the cut get different keys", () => {
  const [one, two] = ["a", "b"].map((name) => projectKey(`/${"x".repeat(250)}/${name}`));
  expect(one.slice(0, 201)).toBe(`-${"x".repeat(199)}-`);
  expect(one).not.toBe(two);
});

test("the project is found among a directory's parents", () => {
  expect(projectAround("/a/b c/d", "-a-b-c")).toBe("/a/b c");
  expect(projectAround("/a/b", "-z")).toBeNull();
});

test("the host is known under each way of installing it", () => {
  const lines = [["claude"], ["/u/.local/share/claude/versions/2.1.0"], ["node", "/n/claude-code/cli.js"]];
  expect([...lines, ["vim", "claude"], ["/bin/notclaude"]].map(isClaude)).toEqual([true, true, true, false, false]);
});
