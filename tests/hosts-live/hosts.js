// Every file in hosts/ is the driver of one real host. It exports:
//
//   name, title     as in `cdsh init NAME`, and as in the docs
//   install         { folder, name, version } of its npm package, with any more `args` for `npm install`
//   configure(rig)  points it at the scripted model
//   turn(rig, scripts, { resume, patches })   one run with no terminal, on the prompt `script:main`
//   tools           a step builder for each kind of tool that it has. Each edit turns "old" into "new"
//   has             what it has besides, by the names in FEATURES
//   cannot          what it has, but where cdsh falls short, with the reason. docs/hosts.md is checked against these
import { readdirSync } from "node:fs";
import { join } from "node:path";

const folder = join(import.meta.dir, "hosts");

export const HOSTS = await Promise.all(
  readdirSync(folder)
    .sort()
    .map((file) => import(join(folder, file))),
);

/** The rows of the table in docs/hosts.md. A host has a feature when it has the tool, or the thing, that is named. */
export const FEATURES = {
  shell: { needs: "shell", text: "Commands follow a `cd`" },
  absoluteWorkdir: { needs: "workdir", text: "An absolute workdir wins" },
  relativeWorkdir: { needs: "workdir", text: "A relative workdir follows" },
  workspaceWorkdir: { needs: "workdir", text: "A workdir can name the workspace" },
  read: { needs: "read", text: "Reading follows" },
  write: { needs: "write", text: "Writing and editing follow" },
  editAfterTool: { needs: "edit", text: "An edit follows the `cd` tool at once" },
  patch: { needs: "patch", text: "Patches follow" },
  search: { needs: "grep", text: "Searches follow" },
  searchFolder: { needs: "grep", text: "A search can name a relative folder" },
  subagent: { needs: "subagent", text: "A subagent starts where its parent is" },
  subagentMoves: { needs: "subagent", text: "A subagent moves by itself" },
};

export const has = (host, thing) => thing in host.tools || host.has.includes(thing);

export const can = (host, feature) => has(host, FEATURES[feature].needs) && !(feature in host.cannot);
