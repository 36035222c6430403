import { renameSync, writeFileSync } from "node:fs";
import { readText } from "../system/files.ts";
import { git } from "./git.ts";

const SIZE_LIMIT = 64 << 20;

/** The commits at which a shallow clone's history is cut. None in a whole clone. */
export function shallowCommits(commonDirectory: string): Set<string> {
  return new Set(readText(`${commonDirectory}/shallow`, SIZE_LIMIT)?.split("\n").filter(Boolean));
}

/** A fetch with a depth also cuts history that the clone had already. This runs one, and takes such cuts back. */
export function withoutShortening(commonDirectory: string, fetch: () => void): void {
  const whole = new Set(git(commonDirectory, ["rev-list", "--all"]).split("\n")).difference(
    shallowCommits(commonDirectory),
  );
  fetch();
  const cuts = shallowCommits(commonDirectory);
  if (cuts.isDisjointFrom(whole)) return;
  // Git has no command for this. It takes the same lock.
  const lock = `${commonDirectory}/shallow.lock`;
  writeFileSync(lock, [...cuts.difference(whole)].map((id) => `${id}\n`).join(""), { flag: "wx" });
  renameSync(lock, `${commonDirectory}/shallow`);
}
