import { lostRewrites } from "../../adapter/rewrite/lost-rewrite.ts";
import { loadInstallers } from "../../hosts/index.ts";
import type { Finding, Host } from "../../install/contract.ts";
import { hiddenBySandbox } from "../../install/sandbox.ts";
import { hostLinks, planWiring, wiringState } from "../../install/wiring.ts";
import { lastHostCall } from "../../session/state-folder.ts";
import { EXIT } from "../../system/errors.ts";
import { realPath } from "../../system/native-files.ts";
import { print } from "../../system/stdio.ts";
import { printable } from "../../system/text.ts";
import { type Command, defineCommand, JSON_OPTION, printJson } from "../command.ts";
import type { Checks } from "../machine-checks.ts";
import { faultFrom, MACHINE_CHECKS } from "../machine-checks.ts";
import { SYSTEM_CHECKS } from "../system-checks.ts";
import { WORK_CHECKS } from "../work-checks.ts";

export const doctor: Command = defineCommand({
  command: "doctor",
  describe: "Check the set-up, and finish interrupted relocations",
  builder: (parser) => parser.option("json", JSON_OPTION),
  handler: async (options) => {
    const rows = [
      ...(await examineSystem()),
      ...(await examineMachine()),
      ...(await examineHosts(await loadInstallers())),
    ];
    if (rows.some(({ ok }) => !ok)) process.exitCode = EXIT.failed;
    if (options.json) printJson(rows);
    else printRows(rows);
  },
});

interface Row {
  check: string;
  ok: boolean;
  message: string;
  fix: string | null;
}

export function examineMachine(): Promise<Row[]> {
  return examine({ ...MACHINE_CHECKS, ...WORK_CHECKS });
}

export function examineSystem(): Promise<Row[]> {
  return examine(SYSTEM_CHECKS);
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

function checkHost(host: Host): Finding[] {
  const state = wiringState(host);
  const fix = `Run \`cdsh init ${host.name}\`.`;
  if (state === "absent") return [{ ok: true, message: "not found" }];
  if (state === "unwired") return [{ ok: true, message: "found, but not wired up", fix }];
  const stale = planWiring(host, "apply").map(
    ({ path, before }) => `${path} is ${before === null ? "missing" : "out of date"}`,
  );
  const links = [hostLinks().cdsh, hostLinks().bash].flatMap((link) => {
    const target = realPath(link);
    return target === process.execPath ? [] : [`${link} leads ${target ? `to another cdsh, ${target}` : "nowhere"}`];
  });
  const faults = [...stale, ...links.slice(0, 1)].map((message) => ({ ok: false, message, fix }));
  const calls = `hook last called ${lastCall(host, "hook")}; shell last called ${lastCall(host, "shell")}`;
  return [
    ...faults,
    { ok: true, message: faults.length > 0 ? calls : `wired up; ${calls}` },
    ...lostRewrites(host.name).map((tool) => ({
      ok: false,
      message: `another hook has replaced cdsh's rewrite of a ${printable(tool)} call`,
      fix: `Remove that hook, and run \`cdsh init ${host.name}\`.`,
    })),
    ...hiddenBySandbox(host),
    ...(host.inspect?.(hostLinks()) ?? []),
  ];
}

function lastCall({ name }: Host, kind: "shell" | "hook"): string {
  const at = lastHostCall(name, kind);
  return at === null ? "never" : `${new Date(at).toISOString().slice(0, 16).replace("T", " ")} UTC`;
}
