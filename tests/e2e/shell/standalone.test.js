import { expect, test } from "bun:test";
import { chmodSync, copyFileSync, existsSync, rmSync, symlinkSync } from "node:fs";
import { DshHome } from "../../support/dsh-home.js";
import { CDSH, Scratch } from "../../support/scratch.js";
import { CdshTerminal, KEY } from "../../support/terminal.js";

const NOBODY = 65534;
const isRoot = process.getuid() === 0;
const asUser = isRoot ? [Bun.which("setpriv"), `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"] : [];

test.skipIf(asUser[0] === null)("the file works alone, for an ordinary user with no Node or Bun", async () => {
  const scratch = new Scratch();
  const binary = `${scratch.mkdir("download")}/cdsh`;
  copyFileSync(CDSH, binary);
  chmodSync(binary, 0o755);
  rmSync(`${scratch.bin}/cdsh`);
  for (const tool of ["bash", "sh", "stty"]) symlinkSync(Bun.which(tool), `${scratch.bin}/${tool}`);
  scratch.env.PATH = scratch.bin;
  const dsh = new DshHome(scratch);
  dsh.add("stored");
  if (isRoot) Bun.spawnSync(["chown", "-hR", `${NOBODY}:${NOBODY}`, scratch.root]);
  const call = (...args) => scratch.call([...asUser, binary, ...args]);
  const ok = (...args) => {
    const { code, stdout, stderr } = call(...args);
    expect(code, stderr).toBe(0);
    return stdout.trim();
  };

  expect(ok("-c", "[ $UID != 0 ] && ! command -v node bun && cd sub")).toBe("");
  expect(ok("-c", "pwd")).toBe(scratch.sub);

  const terminal = new CdshTerminal(scratch, ["ui"], { binary, prefix: asUser });
  await terminal.see("● ~/ws/sub");
  terminal.type(KEY.down + KEY.enter);
  expect(await terminal.finished()).toEqual({ code: 0, stdout: `${scratch.ws}\n` });

  // This is what loads the embedded zstd addon.
  ok("relocate", scratch.other, "--session", "stored", "--host", "dsh", "--yes");
  dsh.expectAt("stored", scratch.other);

  ok("init", "claude");
  expect(await Bun.file(`${scratch.home}/.claude/settings.json`).text()).toContain("hook claude");

  ok("guard", "set", "--write", "sub");
  call("-c", ": >sub/inside; : >outside");
  expect([existsSync(`${scratch.sub}/inside`), existsSync(`${scratch.ws}/outside`)]).toEqual([true, false]);
});
