/** A macro: at build time, the plugin at `entry` (relative to src/hosts) as one JavaScript module. */
export function bundlePlugin(entry: string): string {
  // A macro cannot call Bun.build, which is running already.
  const command = [process.execPath, "build", "--target=node", "--format=esm", entry];
  const { success, stdout, stderr } = Bun.spawnSync(command, { cwd: `${import.meta.dir}/../../hosts` });
  if (!success) throw new Error(`cannot bundle ${entry}: ${stderr}`);
  return stdout.toString();
}
