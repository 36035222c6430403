import { bundledPlugin, pluginFile } from "../../adapter/plugin/plugin-file.ts";
import type { FileEdit, Installer, Links } from "../../install/contract.ts";
import { settingAt, withoutSetting, withSetting } from "../../install/json-settings.ts";
import { piHome, SAVED_SHELL_SETTING } from "./home.ts";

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

/**
 * Points pi's `shellPath` at cdsh. The user's own value is saved under another key: cdsh runs commands with that shell,
 * and puts it back on removal.
 */
function shellSetting({ bash }: Links): FileEdit {
  // The suffix matches the link of an earlier install in another data folder.
  const isCdsh = (shell: unknown): boolean => shell === bash || String(shell).endsWith("/cdsh/bin/bash");
  return {
    path: `${piHome()}/settings.json`,
    apply(text) {
      const shell = settingAt(text, ["shellPath"]);
      const isUsersShell = typeof shell === "string" && !isCdsh(shell);
      const withSavedShell = isUsersShell ? withSetting(text, [SAVED_SHELL_SETTING], shell) : text;
      return withSetting(withSavedShell, ["shellPath"], bash);
    },
    remove(text) {
      const savedShell = settingAt(text, [SAVED_SHELL_SETTING]);
      const rest = withoutSetting(text, [SAVED_SHELL_SETTING]);
      if (!isCdsh(settingAt(text, ["shellPath"]))) return rest;
      return savedShell === undefined
        ? withoutSetting(rest, ["shellPath"])
        : withSetting(rest, ["shellPath"], savedShell);
    },
  };
}
