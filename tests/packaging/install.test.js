import { beforeEach, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { writeArchive, writeInstaller } from "../../scripts/packaging/release-files.ts";
import { TARGETS } from "../../scripts/packaging/targets.ts";
import { onCleanUp, Scratch } from "../support/scratch.js";

const NEEDED = ["awk", "chmod", "cp", "grep", "gzip", "mkdir", "mktemp", "mv", "rm", "tar", "tr"];

let scratch, release, url, installed;

/** Each target's "binary" is a script that names it. */
function publish(program = (target) => `echo 1.0-${target}`) {
  scratch.write("stage/LICENSE", "");
  const sums = Object.keys(TARGETS).map((target) => {
    scratch.write("stage/cdsh", `#!/bin/sh\n${program(target)}\n`);
    return writeArchive(`${scratch.root}/stage`, target, release);
  });
  scratch.write("release/SHA256SUMS", sums.join(""));
}

beforeEach(() => {
  scratch = new Scratch();
  release = scratch.mkdir("release");
  installed = `${scratch.home}/.local/bin/cdsh`;
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch(request) {
      const [, version, name] = new URL(request.url).pathname.split("/");
      if (version === "latest") return Response.redirect(`/v1/${name}`);
      return existsSync(`${release}/${name}`)
        ? new Response(Bun.file(`${release}/${name}`))
        : new Response("", { status: 404 });
    },
  });
  onCleanUp(() => server.stop(true));
  url = `http://127.0.0.1:${server.port}/latest`;
  writeInstaller(release, undefined);
  publish();
});

/** Runs the installer on a machine that has only the named tools, and that `uname` and the fakes describe. */
async function install(args, { uname = "Linux x86_64", tools = ["curl", "sha256sum", "shasum"], fakes, stdin } = {}) {
  const bin = `${scratch.root}/tools`;
  rmSync(bin, { recursive: true, force: true });
  const [system, processor] = uname.split(" ");
  const scripts = { uname: `[ "$1" = -s ] && echo ${system} || echo ${processor}`, ...fakes };
  for (const [name, script] of Object.entries(scripts)) scratch.write(`${bin}/${name}`, `#!/bin/sh\n${script}`, 0o755);
  for (const name of [...NEEDED, ...tools]) if (Bun.which(name)) symlinkSync(Bun.which(name), `${bin}/${name}`);
  const child = Bun.spawn(["/bin/sh", stdin ? "-s" : `${release}/install.sh`, ...args], {
    cwd: scratch.root,
    env: { HOME: scratch.home, PATH: bin },
    stdio: [stdin ?? "ignore", "pipe", "pipe"],
  });
  return { code: await child.exited, stdout: await child.stdout.text(), stderr: await child.stderr.text() };
}

const installedVersion = (path = installed) => scratch.call([path]).stdout.trim();

test.each([
  ["Linux x86_64", {}, "linux-x64"],
  ["Linux aarch64", {}, "linux-arm64"],
  ["Darwin x86_64", {}, "darwin-x64"],
  ["Darwin arm64", {}, "darwin-arm64"],
  ["Darwin x86_64", { sysctl: "echo 1" }, "darwin-arm64"],
])("on %s with %j it installs %s", async (uname, fakes, target) => {
  const { code, stdout, stderr } = await install([url], { uname, fakes });
  expect(code, stderr).toBe(0);
  expect(installedVersion()).toBe(`1.0-${target}`);
  expect(stdout).toContain(`Add ${scratch.home}/.local/bin to your PATH`);
  expect(readdirSync(`${scratch.home}/.local/bin`)).toEqual(["cdsh"]);
});

test.skipIf(!Bun.which("wget") || !Bun.which("shasum"))("wget and shasum will do", async () => {
  await install([`${url}/`], { tools: ["wget", "shasum"] });
  expect(installedVersion()).toBe("1.0-linux-x64");
});

test("installs from a folder into a folder with an awkward name, and upgrades", async () => {
  const folder = "-my $bin's \\n";
  await install(["release", "--dir", folder]);
  publish(() => "echo 2.0");
  await install(["--dir", folder, "release"]);
  expect(installedVersion(`${scratch.root}/${folder}/cdsh`)).toBe("2.0");
});

test("a published copy knows its address, and works from a pipe, but not when cut short", async () => {
  writeInstaller(release, url);
  const script = readFileSync(`${release}/install.sh`);
  await install([], { stdin: script.subarray(0, script.lastIndexOf("main")) });
  expect(existsSync(`${scratch.home}/.local`)).toBe(false);
  await install([], { stdin: script });
  expect(installedVersion()).toBe("1.0-linux-x64");
});

const ARCHIVE = "release/cdsh-linux-x64.tar.gz";
const damage = (change) => () => scratch.write(ARCHIVE, change(readFileSync(`${scratch.root}/${ARCHIVE}`)));

test.each([
  ["a corrupted download", damage((bytes) => bytes.fill(bytes[40] ^ 1, 40, 41)), {}, "does not match its checksum"],
  ["a truncated download", damage((bytes) => bytes.subarray(0, 60)), {}, "does not match its checksum"],
  ["a missing archive", () => rmSync(`${scratch.root}/${ARCHIVE}`), {}, "could not get"],
  ["a login page in place of the sums", () => scratch.write("release/SHA256SUMS", "<html>"), {}, "does not list"],
  ["a binary that cannot run", () => publish(() => "exit 126"), {}, "does not run here"],
  ["no way to check", () => {}, { tools: ["curl"] }, "needs sha256sum or shasum"],
  ["no way to download", () => {}, { tools: [] }, "needs curl or wget"],
  ["Windows", () => {}, { uname: "MINGW64_NT x86_64" }, "WSL"],
  ["another processor", () => {}, { uname: "Linux riscv64" }, "no build for riscv64"],
  ["musl", () => {}, { fakes: { ldd: "echo musl libc >&2; exit 1" } }, "needs glibc"],
])("%s is refused, and the installed copy stays", async (_, spoil, machine, reason) => {
  scratch.write(installed, "#!/bin/sh\necho old", 0o755);
  spoil();
  const { code, stderr } = await install([url], machine);
  expect([code, installedVersion()]).toEqual([1, "old"]);
  expect(stderr).toContain(reason);
  expect(readdirSync(`${scratch.home}/.local/bin`)).toEqual(["cdsh"]);
});

test.each([[[]], [["--dir"]], [["--force"]]])("%j is a usage error", async (args) => {
  expect(await install(args)).toMatchObject({ code: 2, stdout: "" });
});
