import { expect, test } from "bun:test";
import fc from "fast-check";
import { Unsaved } from "../../support/undo.js";

const path = fc.constantFrom(
  "a",
  "b",
  "sub",
  "sub/c",
  "notes",
  "notes/draft",
  "notes/empty",
  ".env",
  "new",
  "new/x",
  "'s p'",
  "$'\\xe9'",
  "n*",
);
const withPaths = (...makers) => fc.tuple(fc.constantFrom(...makers), path, path).map(([make, p, q]) => make(p, q));
const onFiles = withPaths(
  (p) => `rm -rf ${p}`,
  (p) => `echo $RANDOM > ${p}`,
  (p) => `echo more >> ${p}`,
  (p) => `mkdir -p ${p}`,
  (p) => `chmod -R go-r ${p}`,
  (p) => `sed -i s/o/0/ ${p}`,
  (p) => `find ${p} -type f -delete`,
  (p, q) => `mv ${p} ${q}`,
  (p, q) => `cp -a ${p} ${q}`,
  (p, q) => `ln -sf ${p} ${q}`,
  (p, q) => `ln -f ${p} ${q}`,
);
const ofGit = fc.oneof(
  withPaths(
    (p) => `git checkout -- ${p}`,
    (p) => `git rm -rf ${p}`,
    (p, q) => `git mv ${p} ${q}`,
  ),
  fc
    .constantFrom(
      "reset --hard",
      "reset --hard HEAD^",
      "clean -fd",
      "clean -fdx",
      "stash -u",
      "stash pop",
      "add -A",
      "commit -am x",
      "switch -c side",
      "switch -f main",
    )
    .map((words) => `git ${words}`),
);
const step = fc.oneof(
  { weight: 3, arbitrary: onFiles },
  { weight: 2, arbitrary: ofGit },
  { weight: 1, arbitrary: onFiles.map((text) => `hidden ${Buffer.from(text).toString("base64")}`) },
);
const calls = fc.array(fc.array(step, { minLength: 1, maxLength: 3 }), { minLength: 3, maxLength: 7 });

test("after any calls, undoing them all gives back the first tree exactly [slow]", () => {
  const property = fc.property(calls, fc.boolean(), (steps, atOnce) => {
    const box = new Unsaved().configure();
    box.program('eval "$(echo "$1" | base64 -d)"', "hidden");
    const first = box.picture();
    for (const each of steps) box.sh(each.join("; "));
    const ids = box.changes().map(({ id }) => String(id));
    if (atOnce && ids.length > 0) box.ok("undo", ids.at(-1), "--since", "--yes");
    // Undo moves no branch, so a change from before a switch needs --force.
    else for (const id of ids) box.ok("undo", id, "--yes", ...(String(steps).includes("switch") ? ["--force"] : []));
    expect(box.picture()).toEqual(first);
  });
  const { UNDO_SEED = 23, UNDO_RUNS = 20 } = process.env;
  fc.assert(property, { seed: Number(UNDO_SEED), numRuns: Number(UNDO_RUNS) });
}, 600_000);
