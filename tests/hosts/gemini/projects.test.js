import { expect, test } from "bun:test";
import fc from "fast-check";
import { markerFile, projects, slugFor, storageRoots } from "../../../src/hosts/gemini/projects.ts";
import { onCleanUp, Scratch } from "../../support/scratch.js";

function geminiHome() {
  const scratch = new Scratch();
  process.env.GEMINI_CLI_HOME = scratch.home;
  onCleanUp(() => delete process.env.GEMINI_CLI_HOME);
  return scratch;
}

test("a slug is the base name, past those that the registry or a marker has taken", () => {
  const scratch = geminiHome();
  expect(["/x/My App_1", "/x/日本", "/"].map((directory) => slugFor(directory))).toEqual([
    "my-app-1",
    "project",
    "project",
  ]);
  scratch.write("home/.gemini/projects.json", JSON.stringify({ projects: { "/a/app": "app", "/stale": "app-1" } }));
  scratch.write(markerFile(storageRoots()[0], "app-1"), "/b/app\n");
  scratch.write(markerFile(storageRoots()[0], "app-2", "history"), "/c/app");
  const slugs = ["/a/app", "/b/app", "/c/app", "/d/app", "/stale"].map((directory) => slugFor(directory));
  expect(slugs).toEqual(["app", "app-1", "app-2", "app-3", "stale"]);
});

test("directories never share a slug, and each keeps its own", () => {
  const directory = fc.array(fc.constantFrom("app", "App", "app-1", "a p", "é"), { minLength: 1, maxLength: 2 });
  fc.assert(
    fc.property(fc.uniqueArray(directory.map((names) => `/${names.join("/")}`)), (directories) => {
      const scratch = geminiHome();
      const claimed = directories.map((path) => {
        const slug = slugFor(path);
        scratch.write(markerFile(storageRoots()[0], slug), path);
        return [slug, path];
      });
      expect(directories.map((path) => [slugFor(path), path])).toEqual(claimed);
      expect(projects(storageRoots()[0]).sort()).toEqual(claimed.sort());
    }),
    { numRuns: 25 },
  );
});
