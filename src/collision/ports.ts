import { type Checkout, findCheckout } from "../checkout/checkout.ts";
import { checkoutsOf } from "../checkout/repository.ts";
import { checkoutOfProcess, ProcessOwners } from "../session/activity/agent-processes.ts";
import { BLOCK_SIZE, portBlockOf } from "../session/activity/ports.ts";
import { isRelated } from "../session/activity/presence.ts";
import { listeners } from "../system/listeners.ts";
import { processTable } from "../system/processes.ts";
import { printable } from "../system/text.ts";
import type { CheckedCall, Collision } from "./collision.ts";
import { sessionName } from "./others.ts";
import { describeProcess } from "./processes.ts";

/** A port that a command names, and the checkout where that command runs. */
interface PortUse {
  port: number;
  checkout: Checkout;
}

/** A local port that is held from another checkout of the repository, where a test would reach the wrong code. */
export function foreignPorts(call: CheckedCall): Collision[] {
  const uses = portUsesIn(call).filter(({ checkout }) => checkoutsOf(checkout.commonDirectory).length > 1);
  if (uses.length === 0) return [];
  const listening = listeners();
  const busyUses = uses.filter(({ port }) => listening.ports.has(port));
  if (busyUses.length === 0) return [];
  const processes = processTable.pids().map((pid) => ({ pid, root: checkoutOfProcess(pid) }));
  const collisions: Collision[] = [];
  for (const { port, checkout } of busyUses) {
    const otherRoots = checkoutsOf(checkout.commonDirectory).filter((root) => root !== checkout.root);
    const holder = processes.find(
      ({ pid, root }) => root !== null && otherRoots.includes(root) && listening.portsOf(pid).includes(port),
    );
    if (!holder?.root) continue;
    const firstPort = portBlockOf(checkout.root);
    const message =
      `port ${port} is held from another checkout, ${printable(holder.root)}, by ${describeProcess(holder.pid)}, which ${describeStarter(call, holder.pid)} started. ` +
      `For this checkout's code, start a server on its own ports, ${firstPort} to ${firstPort + BLOCK_SIZE - 1}.`;
    collisions.push({
      message,
      harmKeys: [`port ${port}\0${holder.root}\0${checkout.root}`],
      repeatCoversOtherCalls: true,
    });
  }
  return collisions;
}

/** The ports that the command uses before its first kill. After a kill, a port may well be free. */
function portUsesIn({ effects, directory }: CheckedCall): PortUse[] {
  const uses: PortUse[] = [];
  for (const effect of effects) {
    if (effect.kind === "kill") break;
    if (effect.kind !== "port") continue;
    const checkout = findCheckout(effect.directory ?? directory);
    if (checkout) uses.push({ port: effect.port, checkout });
  }
  return uses;
}

function describeStarter({ record }: CheckedCall, pid: number): string {
  const session = new ProcessOwners().sessionOf(pid);
  if (session === null) return "no agent";
  return isRelated(record, session) ? "this session" : `the session ${sessionName(session)}`;
}
