// docs/hosts.md must say what the drivers declare, which is what the conformance suite runs.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { can, FEATURES, HOSTS, has } from "./hosts-live/hosts.js";
import { Scratch } from "./support/scratch.js";

const PAGE = readFileSync(join(import.meta.dir, "../docs/hosts.md"), "utf8");

/** The rows of the table whose first heading is `corner`, each as an object keyed by heading. */
function table(corner) {
  const block = PAGE.split("\n\n").find((text) => new RegExp(`^\\| ${corner} +\\|`).test(text));
  const cells = (line) => line.split("|").map((cell) => cell.trim());
  const [headings, , ...rows] = block.trim().split("\n").map(cells);
  return rows.map((row) => Object.fromEntries(headings.map((name, at) => [name, row[at]]).slice(1, -1)));
}

test("every host that `init` knows has a driver", () => {
  const listed = new Scratch().ok("init").match(/^\S+/gm);
  expect(HOSTS.map(({ name }) => name)).toEqual(listed.sort());
});

test("the versions are the ones that are run", () => {
  const expected = HOSTS.map(({ name, title, install }) => [`[${title}](hosts/${name}.md)`, install.version]);
  expect(table("Host").map((row) => [row.Host, row["Tested version"]])).toEqual(expected);
});

test("the table of features is what the drivers declare", () => {
  const cell = (host, feature) => (can(host, feature) ? "yes" : has(host, FEATURES[feature].needs) ? "no" : "");
  const expected = Object.entries(FEATURES).map(([feature, { text }]) => ({
    Feature: text,
    ...Object.fromEntries(HOSTS.map((host) => [host.title, cell(host, feature)])),
  }));
  expect(table("Feature").slice(0, expected.length)).toEqual(expected);
});

test("each no has its reason", () => {
  const expected = HOSTS.flatMap(({ title, cannot }) =>
    Object.entries(cannot).map(([feature, Why]) => ({ In: title, Feature: FEATURES[feature].text, Why })),
  );
  expect(table("In")).toEqual(expected);
});
