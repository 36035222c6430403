// A bubblewrap sandbox for generated and destructive commands. Its paths are the same on every machine.
import { existsSync } from "node:fs";
import { resolve } from "node:path";

export const SANDBOX_HOME = "/home/user";

export const SANDBOX_ENVIRONMENT = {
  HOME: SANDBOX_HOME,
  PATH: "/opt/bin:/run/bin:/usr/bin:/bin",
  LANG: "C.UTF-8",
  GIT_AUTHOR_NAME: "test",
  GIT_AUTHOR_EMAIL: "test@example.invalid",
  GIT_COMMITTER_NAME: "test",
  GIT_COMMITTER_EMAIL: "test@example.invalid",
};

/**
 * The words that run a program as an ordinary user, with no network and with process ids of its own. The root is
 * read-only, and holds the system's programs, `cdsh`, `bun` and /opt/tests. Only the home folder outlasts it, and only
 * when `home` names a folder for it. `mounts` are further words for bubblewrap.
 */
export function sandboxed({ binary, home, mounts = [] }) {
  const system = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc"].filter(existsSync);
  return [
    ...["bwrap", "--unshare-all", "--unshare-user", "--uid", "1000", "--gid", "1000", "--cap-drop", "ALL"],
    ...["--die-with-parent", "--new-session", "--clearenv"],
    ...Object.entries(SANDBOX_ENVIRONMENT).flatMap((pair) => ["--setenv", ...pair]),
    ...system.flatMap((path) => ["--ro-bind", path, path]),
    ...["--ro-bind", binary, "/opt/bin/cdsh", "--ro-bind", process.execPath, "/opt/bin/bun"],
    ...["--ro-bind", resolve(import.meta.dir, ".."), "/opt/tests"],
    ...["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--tmpfs", "/run"],
    ...(home ? ["--bind", home, SANDBOX_HOME] : ["--tmpfs", SANDBOX_HOME]),
    ...mounts,
    ...["--remount-ro", "/", "--chdir", SANDBOX_HOME],
  ];
}

export function hasSandbox() {
  return Bun.which("bwrap") !== null && Bun.spawnSync([...sandboxed({ binary: process.execPath }), "true"]).success;
}
