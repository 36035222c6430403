import { afterAll, afterEach } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import "../../src/hosts/index.ts";
import { installBinary } from "./binary.js";

// Tests that import the source directly must not see the developer's home, sessions or hosts either.
const home = mkdtempSync(join(tmpdir(), "cdsh-home-"));
for (const name of Object.keys(process.env)) {
  if (/^(CDSH_(?!LAB$|TEST_)|XDG_|DSH_|PI_|CODEX_|CLAUDE|GEMINI_|OPENCODE|_DEFAULT_WORKING_DIR)/.test(name))
    delete process.env[name];
}
process.env.CDSH_LAB ??= join(process.env.HOME ?? home, ".cache/cdsh-lab");
process.env.HOME = home;

const installed = installBinary();
// It reads where the binary is as it loads.
const { cleanUp } = await import("./scratch.js");

fc.configureGlobal({ seed: Number(process.env.CDSH_TEST_SEED ?? 1) });

afterEach(cleanUp);
afterAll(() => {
  for (const folder of [home, installed]) if (folder) rmSync(folder, { recursive: true, force: true });
});
