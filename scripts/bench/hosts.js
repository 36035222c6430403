// What cdsh adds to one shell call inside each real host: the median gap between the scripted model's requests.
// usage: bun scripts/bench/hosts.js [--against OTHER_BINARY] [HOST...]
import { rmSync, symlinkSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { HOSTS } from "../../tests/hosts-live/hosts.js";
import { HostRig } from "../../tests/hosts-live/rig.js";
import { CDSH, cleanUp } from "../../tests/support/scratch.js";

const CALLS = 40;
const WARM_UP_CALLS = 4;
const ROUNDS = 3;

const { values, positionals } = parseArgs({ options: { against: { type: "string" } }, allowPositionals: true });
const binaries = [null, CDSH, ...(values.against ? [resolve(values.against)] : [])];

console.log(`| Host | Alone, ms | cdsh adds, ms |${values.against ? " The other build adds, ms |" : ""}`);
console.log(`|---|${"--:|".repeat(binaries.length)}`);
for (const host of HOSTS.filter(({ name }) => positionals.length === 0 || positionals.includes(name))) {
  const lowest = binaries.map(() => Number.POSITIVE_INFINITY);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, binary] of binaries.entries())
      lowest[index] = Math.min(lowest[index], await callTime(host, binary));
  }
  const figures = lowest.map((time, index) => (index === 0 ? time : time - lowest[0]).toFixed(1));
  console.log(`| ${[host.title, ...figures].join(" | ")} |`);
}

async function callTime(host, binary) {
  try {
    const rig = new HostRig(host, { wired: false });
    if (binary) {
      rmSync(`${rig.bin}/cdsh`);
      symlinkSync(binary, `${rig.bin}/cdsh`);
      rig.call([`${rig.bin}/cdsh`, "init", host.name]);
    }
    const calls = Array.from({ length: CALLS }, (_, number) => host.tools.shell(`echo ${number} > here`));
    await rig.turn([host.tools.shell("cd sub"), ...calls], binary ? {} : { launcher: [] });
    if (binary) rig.expectPlaces({ here: rig.sub });
    const times = rig.exchanges("main").map(({ at }) => at);
    const gaps = times.slice(WARM_UP_CALLS + 1).map((time, index) => time - times[WARM_UP_CALLS + index]);
    return gaps.sort((a, b) => a - b)[gaps.length >> 1];
  } finally {
    await cleanUp();
  }
}
