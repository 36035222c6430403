// The characters that cdsh adds to a conversation of 30 shell calls with three moves, inside each real host: the
// model's last request, less its tools, against that of the host alone. Exits 1 when a host is over the limit.
// usage: bun scripts/bench/notices.js [--show] [HOST...]   --show also prints the messages that cdsh has a part in
import { parseArgs } from "node:util";
import { HOSTS } from "../../tests/hosts-live/hosts.js";
import { HostRig } from "../../tests/hosts-live/rig.js";
import { messagesOf } from "../../tests/hosts-live/wire-formats.js";
import { cleanUp } from "../../tests/support/scratch.js";

const LIMIT = 1500;
const CALLS_A_PLACE = 9;

const { values, positionals } = parseArgs({ options: { show: { type: "boolean" } }, allowPositionals: true });

console.log("| Host | Characters added | cdsh's tools, characters |\n|---|--:|--:|");
for (const host of HOSTS.filter(({ name }) => positionals.length === 0 || positionals.includes(name))) {
  const [alone, wired] = await Promise.all([false, true].map((each) => lastRequest(host, each))).finally(cleanUp);
  const added = (part) => JSON.stringify(part(wired)).length - JSON.stringify(part(alone)).length;
  const words = added((request) => ({ ...request, tools: null }));
  console.log(`| ${host.title} | ${words} | ${added(({ tools }) => tools)} |`);
  if (words > LIMIT) process.exitCode = 1;
  const messages = values.show ? messagesOf(wired).map((message) => JSON.stringify(message)) : [];
  for (const text of messages) if (/cdsh(:|-at)|working directory is|hook/.test(text)) console.log(text.slice(-1500));
}

async function lastRequest(host, wired) {
  const rig = new HostRig(host, { wired });
  const tree = `${rig.ws}/.worktrees/fix`;
  rig.git("worktree", "add", "-q", tree);
  const { shell } = host.tools;
  // Some hosts stop a model that repeats itself.
  const work = Array.from({ length: CALLS_A_PLACE }, (_, number) => shell(`echo ${number}`));
  const steps = [tree, rig.mkdir(`${tree}/sub`), tree].flatMap((place) => [shell(`cd ${place}`), ...work]);
  await rig.turn(steps, wired ? {} : { launcher: [] });
  if (wired && rig.sessions()[0].directory !== tree) throw new Error(`${host.title} did not follow the moves`);
  return rig.exchanges("main").at(-1).request;
}
