import { renameSync, writeFileSync } from "node:fs";
import { readText } from "../system/files.ts";
import { git } from "./git.ts";

const SIZE_LIMIT = 64 << 20;

/** The commits at which a shallow clone's history is cut. None in a whole clone. */
export function shallowCommits(commonDirectory: string): Set<string> {
  return new Set(readText(`${commonDirectory}/shallow`, SIZE_LIMIT)?.split("\n").filter(Boolean));
}

/** Runs `fetch`, then restores the history that it cut. A fetch with a depth also cuts what the clone already had. */
export function withoutShortening(commonDirectory: string, fetch: () => void): void {
  const uncutBefore = new Set(git(commonDirectory, ["rev-list", "--all"]).split("\n")).difference(
    shallowCommits(commonDirectory),
  );
  fetch();
  const cuts = shallowCommits(commonDirectory);
  if (cuts.isDisjointFrom(uncutBefore)) return;
  // Git has no command for this. `shallow.lock` is the lock that git itself takes.
  const lock = `${commonDirectory}/shallow.lock`;
  writeFileSync(lock, [...cuts.difference(uncutBefore)].map((id) => `${id}\n`).join(""), { flag: "wx" });
  renameSync(lock, `${commonDirectory}/shallow`);
}
