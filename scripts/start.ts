import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ROOT } from "./compile.ts";

const DEMO = [
  "export CDSH_SESSION=demo",
  "cdsh -c 'cd packages/api'",
  "cdsh -c pwd",
  "cdsh resolve src/server.ts",
  "cdsh -c 'cd -'",
];

const args = process.argv.slice(2);
process.exit(args.length > 0 ? passOn() : showSession());

function passOn(): number {
  const cwd = process.env.INIT_CWD;
  return Bun.spawnSync([join(ROOT, "dist/cdsh"), ...args], { cwd, stdio: ["inherit", "inherit", "inherit"] }).exitCode;
}

/** A real session, in a scratch home that is removed afterwards. */
function showSession(): number {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "cdsh-")));
  mkdirSync(join(home, "shop/packages/api"), { recursive: true });
  const script = DEMO.map((line) => `echo "\\$ ${line}"; ${line}`).join("\n");
  const { exitCode } = Bun.spawnSync(["/bin/sh", "-ec", script], {
    cwd: join(home, "shop"),
    env: { HOME: home, PATH: `${join(ROOT, "dist")}:${process.env.PATH}` },
    stdio: ["ignore", "inherit", "inherit"],
  });
  rmSync(home, { recursive: true });
  return exitCode;
}
