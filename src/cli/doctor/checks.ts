import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import type { Finding } from "../../install/contract.ts";
import { errorMessage } from "../../system/errors.ts";
import { print } from "../../system/stdio.ts";
import { printable } from "../../system/text.ts";

// Runs the checks of `doctor` and `setup`, and prints their findings.

/** Each check, keyed by the name that the report shows for it. */
export type Checks = Record<string, () => Finding[] | Promise<Finding[]>>;

interface Row {
  check: string;
  ok: boolean;
  message: string;
  fix: string | null;
}

export const PLEASE_REPORT = "Please report this, with your system's name and version.";

export function printRows(rows: Row[]): void {
  for (const { check, ok, message, fix } of rows) {
    print(`${ok ? "ok   " : "FAULT"}  ${check.padEnd(12)}${printable(message)}`);
    if (fix) print(`${"".padEnd(19)}${printable(fix)}`);
  }
}

export async function runChecks(checks: Checks): Promise<Row[]> {
  const rows: Row[] = [];
  for (const [check, run] of Object.entries(checks)) {
    const findings = await Promise.try(run).catch((error) => [faultFrom(error)]);
    rows.push(...findings.map(({ ok, message, fix }) => ({ check, ok, message, fix: fix ?? null })));
  }
  return rows;
}

/** Turns an error into a finding. cdsh's errors give the cause on their first line, and the fix after it. */
export function faultFrom(error: unknown): Finding {
  const [message = "", ...fix] = errorMessage(error).split("\n");
  return { ok: false, message, fix: fix.join(" ") || undefined };
}

/** Runs a check in a temporary folder, which it removes afterwards. */
export async function inScratchFolder<Result>(check: (folder: string) => Result | Promise<Result>): Promise<Result> {
  const folder = realpathSync(mkdtempSync(`${tmpdir()}/cdsh-doctor-`));
  try {
    return await check(folder);
  } finally {
    // A background cdsh that the check has started may still be writing there.
    rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
  }
}
