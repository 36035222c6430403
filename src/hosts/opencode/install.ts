import { bundlePlugin } from "../../adapter/plugin/bundle.ts" with { type: "macro" };
import { pluginFile } from "../../adapter/plugin/plugin-file.ts";
import type { Host } from "../../install/contract.ts";
import { openCodeHome } from "./home.ts";

export const installer: Host = {
  name: "opencode",
  title: "OpenCode",
  program: "opencode",
  home: openCodeHome,
  wiring: (links) => [
    pluginFile(`${openCodeHome()}/plugins/cdsh.js`, "opencode", links, bundlePlugin("opencode/plugin.ts")),
  ],
  notes: (_, { worktrees }) => [
    worktrees
      ? "restart OpenCode. It has the external_directory permission for the repository's worktrees, unless you deny that"
      : "restart OpenCode. Outside its project it still asks for the external_directory permission, as before",
  ],
};
