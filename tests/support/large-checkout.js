import { execFileSync } from "node:child_process";

const FILES_A_FOLDER = 200;

/** The path of one of the files that `commitManyFiles` makes. Its content is its number and a newline. */
export function numberedPath(number, folder = "many") {
  return `${folder}/${String(Math.floor(number / FILES_A_FOLDER)).padStart(3, "0")}/${number}.txt`;
}

/**
 * Commits `count` small, distinct files on the current branch of a checkout that has a commit, and checks them out.
 * The objects go into one pack, as in a clone. Uncommitted work stays.
 */
export function commitManyFiles(checkout, count, { folder = "many", env = process.env } = {}) {
  const git = (args, input) => execFileSync("git", args, { cwd: checkout, env, input, encoding: "utf8" }).trim();
  const [parent, branch] = git(["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"]).split("\n");
  const files = Array.from(
    { length: count },
    (_, number) => `M 644 inline ${numberedPath(number, folder)}\ndata ${`${number}\n`.length}\n${number}\n`,
  );
  const head = `commit ${branch}\ncommitter test <test@example.invalid> 1700000000 +0000\ndata 5\nmany\nfrom ${parent}\n`;
  git(["-c", "core.compression=0", "fast-import", "--quiet", "--depth=0"], head + files.join(""));
  git(["-c", "checkout.workers=0", "read-tree", "-m", "-u", parent, "HEAD"]);
}
