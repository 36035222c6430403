import { closeSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { makePrivateDirectory } from "./atomic.ts";
import { systemError } from "./errors.ts";
import { addressOf, cString, isLinux, libc } from "./libc.ts";

const MEMFD_CREATE = process.arch === "arm64" ? 279 : 319;
const MFD_CLOEXEC = 1;

/** Gives a library a path for as long as it takes to load. On Linux that is in memory, since a home may be `noexec`. */
export function withLoadableFile(bytes: Buffer, privateFolder: string, load: (path: string) => void): void {
  if (isLinux) {
    const name = cString("cdsh");
    const descriptor = Number(libc.syscall(MEMFD_CREATE, addressOf(name), MFD_CLOEXEC, 0, 0));
    if (descriptor < 0) throw systemError(`a file in memory for ${name.subarray(0, -1)}`);
    writeFileSync(descriptor, bytes);
    load(`/proc/self/fd/${descriptor}`);
    closeSync(descriptor);
    return;
  }
  makePrivateDirectory(privateFolder);
  const folder = mkdtempSync(`${privateFolder}/addon-`);
  try {
    writeFileSync(`${folder}/addon.node`, bytes, { mode: 0o500 });
    load(`${folder}/addon.node`);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
