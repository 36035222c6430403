import type { Finding, Host } from "../../install/contract.ts";
import { print } from "../../system/stdio.ts";
import { printable } from "../../system/text.ts";
import { checkHost } from "./host-checks.ts";
import {
  checkConfig,
  checkEnvironment,
  checkGuardBackEnd,
  checkRelocations,
  checkRename,
  checkShell,
  checkState,
  faultFrom,
} from "./machine-checks.ts";
import { checkRoundTrip } from "./round-trip.ts";

export interface Row {
  check: string;
  ok: boolean;
  message: string;
  fix: string | null;
}

type Checks = Record<string, () => Finding[] | Promise<Finding[]>>;

export function examineMachine(): Promise<Row[]> {
  return examine({
    shell: checkShell,
    config: checkConfig,
    state: checkState,
    guard: checkGuardBackEnd,
    environment: checkEnvironment,
    moves: checkRelocations,
    rename: checkRename,
    "round trip": checkRoundTrip,
  });
}

export function examineHosts(hosts: Host[]): Promise<Row[]> {
  return examine(Object.fromEntries(hosts.map((host) => [host.name, () => checkHost(host)])));
}

export function printRows(rows: Row[]): void {
  for (const { check, ok, message, fix } of rows) {
    print(`${ok ? "ok   " : "FAULT"}  ${check.padEnd(12)}${printable(message)}`);
    if (fix) print(`${"".padEnd(19)}${printable(fix)}`);
  }
}

async function examine(checks: Checks): Promise<Row[]> {
  const rows: Row[] = [];
  for (const [check, run] of Object.entries(checks)) {
    const findings = await Promise.try(run).catch((error) => [faultFrom(error)]);
    rows.push(...findings.map(({ ok, message, fix }) => ({ check, ok, message, fix: fix ?? null })));
  }
  return rows;
}
