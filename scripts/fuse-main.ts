import { dirname, resolve } from "node:path";

/** The dynamic imports that go into main's own chunk. */
const FUSED = /\/(refusal)\.ts$/;

/**
 * Writes `src/main.ts` with a private copy of shell mode and all that it imports. Code splitting would
 * spread those over ten shared chunks, each with a cost to load. The rest stays as imports for the compiler.
 */
export async function fuseMain(source: string, outfile: string): Promise<void> {
  const { outputs } = await Bun.build({
    entrypoints: [source],
    target: "bun",
    plugins: [
      {
        name: "keep the other entries apart",
        setup(build) {
          build.onResolve({ filter: /^\./ }, ({ kind, importer, path }) =>
            kind === "dynamic-import" && !FUSED.test(path)
              ? { path: resolve(dirname(importer), path), external: true }
              : undefined,
          );
        },
      },
    ],
  });
  // The pragma would tell the compiler that the file needs no more work.
  await Bun.write(outfile, (await outputs[0]?.text())?.replace("// @bun\n", "") ?? "");
}
