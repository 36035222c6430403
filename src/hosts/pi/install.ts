import { bundledPlugin, pluginFile } from "../../adapter/plugin/plugin-file.ts";
import type { FileEdit, Installer, Links } from "../../install/contract.ts";
import { settingAt, withoutSetting, withSetting } from "../../install/json-settings.ts";
import { OWN_SHELL_SETTING, piHome } from "./home.ts";

export const installer: Installer = {
  name: "pi",
  title: "pi",
  program: "pi",
  home: piHome,
  wiring: (links) => [
    pluginFile(`${piHome()}/extensions/cdsh.js`, "pi", links, bundledPlugin("pi/extension.ts")),
    shellSetting(links),
  ],
  notes: () => ["restart pi, or run /reload in it"],
};

/** A shell that the user had set stays the real shell, and comes back on removal. */
function shellSetting({ bash }: Links): FileEdit {
  const isOurs = (shell: unknown): boolean => shell === bash || String(shell).endsWith("/cdsh/bin/bash");
  return {
    path: `${piHome()}/settings.json`,
    apply(text) {
      const shell = settingAt(text, ["shellPath"]);
      const kept = typeof shell === "string" && !isOurs(shell) ? withSetting(text, [OWN_SHELL_SETTING], shell) : text;
      return withSetting(kept, ["shellPath"], bash);
    },
    remove(text) {
      const own = settingAt(text, [OWN_SHELL_SETTING]);
      const rest = withoutSetting(text, [OWN_SHELL_SETTING]);
      if (!isOurs(settingAt(text, ["shellPath"]))) return rest;
      return own === undefined ? withoutSetting(rest, ["shellPath"]) : withSetting(rest, ["shellPath"], own);
    },
  };
}
