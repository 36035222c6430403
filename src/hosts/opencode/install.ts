import { bundledPlugin, pluginFile } from "../../adapter/plugin/plugin-file.ts";
import type { Installer } from "../../install/contract.ts";
import { type Brand, configFolder, OPENCODE } from "./home.ts";

export const installerFor = (brand: Brand): Installer => ({
  ...brand,
  program: brand.name,
  home: () => configFolder(brand),
  wiring: (links) => [
    pluginFile(`${configFolder(brand)}/plugins/cdsh.js`, brand.name, links, bundledPlugin("opencode/plugin.ts")),
  ],
  notes: (_, { worktrees }) => [
    worktrees
      ? `restart ${brand.title}. It has the external_directory permission for the repository's worktrees, unless you deny that`
      : `restart ${brand.title}. Outside its project it still asks for the external_directory permission, as before`,
  ],
});

export const installer: Installer = installerFor(OPENCODE);
