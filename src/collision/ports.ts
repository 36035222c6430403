import { findCheckout } from "../checkout/checkout.ts";
import { checkoutsOf } from "../checkout/repository.ts";
import { effectsOfKind } from "../script/effects.ts";
import { checkoutOfProcess, ProcessOwners } from "../session/agent-processes.ts";
import { BLOCK_SIZE, portBlockOf } from "../session/ports.ts";
import { isKin } from "../session/presence.ts";
import { listeners } from "../system/listeners.ts";
import { processTable } from "../system/processes.ts";
import { printable } from "../system/text.ts";
import type { Collision, Judged } from "./collision.ts";
import { sessionName } from "./others.ts";
import { describeProcess } from "./processes.ts";

/** A local port that is held from another checkout of the repository, where a test would reach the wrong code. */
export function foreignPorts({ record, effects, directory }: Judged): Collision[] {
  // After a kill, the port may well be free.
  const firstKill = effects.findIndex(({ kind }) => kind === "kill");
  const named = effectsOfKind(firstKill < 0 ? effects : effects.slice(0, firstKill), "port").flatMap(
    ({ port, ...effect }) => {
      const own = findCheckout(effect.directory ?? directory);
      const others = own ? checkoutsOf(own.commonDirectory).filter((root) => root !== own.root) : [];
      return own && others.length > 0 ? { port, own, others } : [];
    },
  );
  const listening = named.length > 0 ? listeners() : null;
  const held = named.filter(({ port }) => listening?.ports.has(port));
  const places = held.length > 0 ? processTable.pids().map((pid) => ({ pid, root: checkoutOfProcess(pid) ?? "" })) : [];
  return held.flatMap(({ port, own, others }) => {
    const holder = places.find(({ pid, root }) => others.includes(root) && listening?.portsOf(pid).includes(port));
    if (holder === undefined) return [];
    const session = new ProcessOwners().sessionOf(holder.pid);
    const whose =
      session === null ? "no agent" : isKin(record, session) ? "this session" : `the session ${sessionName(session)}`;
    const first = portBlockOf(own.root);
    const message =
      `port ${port} is held from another checkout, ${printable(holder.root)}, by ${describeProcess(holder.pid)}, which ${whose} started. ` +
      `For this checkout's code, start a server on its own ports, ${first} to ${first + BLOCK_SIZE - 1}.`;
    return { message, facts: [`port ${port}\0${holder.root}\0${own.root}`], lasts: true };
  });
}
