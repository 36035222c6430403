import { lostRewrites } from "../../adapter/rewrite/lost-rewrite.ts";
import type { Finding, Installer } from "../../install/contract.ts";
import { hiddenBySandbox } from "../../install/sandbox.ts";
import { hostLinks, planWiring, wiringState } from "../../install/wiring.ts";
import { lastHostCall } from "../../session/store/state-folder.ts";
import { realPath } from "../../system/native-files.ts";
import { printable } from "../../system/text.ts";
import { shownTime } from "../local-time.ts";
import type { Checks } from "./checks.ts";

export function hostChecks(hosts: Installer[]): Checks {
  return Object.fromEntries(hosts.map((host) => [host.name, () => checkHost(host)]));
}

function checkHost(host: Installer): Finding[] {
  const state = wiringState(host);
  const fix = `Run \`cdsh init ${host.name}\`.`;
  if (state === "absent") return [{ ok: true, message: "not found" }];
  if (state === "unwired") return [{ ok: true, message: "found, but not wired up", fix }];
  const stale = planWiring(host, "apply").map(
    ({ path, before }) => `${path} is ${before === null ? "missing" : "out of date"}`,
  );
  const wrongLink = [hostLinks().cdsh, hostLinks().bash].find((link) => realPath(link) !== process.execPath);
  if (wrongLink) {
    const target = realPath(wrongLink);
    stale.push(`${wrongLink} leads ${target ? `to another cdsh, ${target}` : "nowhere"}`);
  }
  const faults = stale.map((message) => ({ ok: false, message, fix }));
  const calls = `hook last called ${lastCallTime(host, "hook")}; shell last called ${lastCallTime(host, "shell")}`;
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

function lastCallTime({ name }: Installer, kind: "shell" | "hook"): string {
  const at = lastHostCall(name, kind);
  return at === null ? "never" : shownTime(at);
}
