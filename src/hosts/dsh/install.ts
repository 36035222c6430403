import { bundledPlugin, pluginFile } from "../../adapter/plugin/plugin-file.ts";
import type { Host } from "../../install/contract.ts";
import { dshHome } from "./home.ts";
import { withoutPlugin, withPlugin } from "./patch-file.ts";

export const installer: Host = {
  name: "dsh",
  title: "DeepSeek Harness",
  program: "dsh",
  home: () => dshHome(),
  sandbox: { hides: ["/tmp"] },
  wiring(links) {
    const plugin = `${dshHome()}/cdsh-plugin.mjs`;
    // The file comes first and goes last, because dsh does not start with an entry whose file is missing.
    return [
      pluginFile(plugin, "dsh", links, bundledPlugin("dsh/plugin/main.ts")),
      {
        path: `${dshHome()}/cordis.patch.yml`,
        apply: (text) => withPlugin(text, Bun.pathToFileURL(plugin).href),
        remove: withoutPlugin,
      },
    ];
  },
  notes: (_, { worktrees }) => [
    ...(worktrees ? ["dsh can write only in its project, so its new worktrees go in the project's .worktrees"] : []),
    "restart dsh. Its sandbox is unchanged: outside the workspace a session can only read, until /cd moves it",
  ],
};
