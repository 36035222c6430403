import { readFileSync } from "node:fs";
import { stateDirectory } from "../../session/store/locations.ts";
import { withLoadableFile } from "../../system/loadable-file.ts";

type Addon = Pick<typeof import("@mongodb-js/zstd"), "compress">;

let addon: Addon | undefined;

/** Makes a single Zstandard frame. */
export async function compress(bytes: Buffer): Promise<Buffer> {
  addon ??= loadAddon((await addonFile()).default);
  return addon.compress(bytes);
}

/** The build knows its platform, and keeps only that one's file. */
function addonFile(): Promise<{ default: string }> {
  return process.platform === "darwin"
    ? process.arch === "arm64"
      ? import("@mongodb-js/zstd-darwin-arm64/zstd.darwin-arm64.node", { with: { type: "file" } })
      : import("@mongodb-js/zstd-darwin-x64/zstd.darwin-x64.node", { with: { type: "file" } })
    : process.arch === "arm64"
      ? import("@mongodb-js/zstd-linux-arm64-gnu/zstd.linux-arm64-gnu.node", { with: { type: "file" } })
      : import("@mongodb-js/zstd-linux-x64-gnu/zstd.linux-x64-gnu.node", { with: { type: "file" } });
}

/** Unpacks it in the state directory. Bun would use a predictable temporary path, which a guarded command can write. */
function loadAddon(embedded: string): Addon {
  const module = { exports: {} };
  withLoadableFile(readFileSync(embedded), stateDirectory(), (path) => process.dlopen(module, path));
  return module.exports as Addon;
}
