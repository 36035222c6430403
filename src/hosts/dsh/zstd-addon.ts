import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import embedded from "@mongodb-js/zstd-linux-x64-gnu/zstd.linux-x64-gnu.node" with { type: "file" };
import { stateDirectory } from "../../session/locations.ts";
import { makePrivateDirectory } from "../../system/atomic.ts";

type Addon = Pick<typeof import("@mongodb-js/zstd"), "compress">;

let addon: Addon | undefined;

/** One Zstandard frame. */
export function compress(bytes: Buffer): Promise<Buffer> {
  addon ??= loadAddon();
  return addon.compress(bytes);
}

/** Bun would unpack it under a predictable name in the temporary directory, where a guarded command can write. */
function loadAddon(): Addon {
  makePrivateDirectory(stateDirectory());
  const folder = mkdtempSync(`${stateDirectory()}/addon-`);
  try {
    writeFileSync(`${folder}/zstd.node`, readFileSync(embedded), { mode: 0o500 });
    const module = { exports: {} };
    process.dlopen(module, `${folder}/zstd.node`);
    return module.exports as Addon;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
