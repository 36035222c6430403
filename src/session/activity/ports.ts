import { writeFileSync } from "node:fs";
import { type Checkout, findCheckout, readSmallFile } from "../../checkout/checkout.ts";
import { swallow } from "../../system/errors.ts";
import { stat } from "../../system/files.ts";
import { parseObject } from "../../system/json.ts";
import { listeners } from "../../system/listeners.ts";
import { takeLock } from "../../system/lock.ts";
import { hashedName } from "../store/locations.ts";
import { stateFolder } from "../store/state-folder.ts";

// Each checkout has ten ports, which it keeps for as long as it exists. They lie above the usual ports of development
// servers, and below those that Linux and macOS give to outgoing connections.

export const BLOCK_SIZE = 10;
const FIRST_PORT = 20_000;
const BLOCK_COUNT = 1200;
const LOCK_WAIT_MS = 1000;
const PINNED_PORT_FILE = "cdsh-port";

const assigned = stateFolder("ports");

interface Block {
  root: string;
  port: number;
}

/** The first of the checkout's ports, for `CDSH_PORT`. */
export function portBlockOf(root: string): number {
  return blockNamed(hashedName(root))?.port ?? assignBlock(root);
}

/** The existing checkout whose ports begin at `port`. */
export function holderOfPorts(port: number): string | null {
  const blocks = assigned.names().map(blockNamed);
  return blocks.find((block) => block?.port === port && stat(block.root))?.root ?? null;
}

/** Makes a worktree keep its ports when it is moved, since its set-up may have named a database after them. */
export function pinPorts({ gitDirectory }: Checkout, port: number): void {
  writeFileSync(`${gitDirectory}/${PINNED_PORT_FILE}`, String(port));
}

/** Gives each moved worktree among `roots` the ports that it had at its old path. */
export function reclaimPinnedPorts(roots: string[]): void {
  for (const root of roots) if (pinnedPort(root) !== null) portBlockOf(root);
}

function pinnedPort(root: string): number | null {
  const checkout = findCheckout(root);
  return (checkout?.root === root && Number(readSmallFile(`${checkout.gitDirectory}/${PINNED_PORT_FILE}`))) || null;
}

function blockNamed(name: string): Block | null {
  const block = parseObject(assigned.readLine(name));
  return typeof block?.root === "string" && typeof block.port === "number" ? (block as unknown as Block) : null;
}

function assignBlock(root: string): number {
  const name = hashedName(root);
  const start = Number.parseInt(name.slice(0, 8), 16);
  const portAt = (step: number): number => FIRST_PORT + ((start + step) % BLOCK_COUNT) * BLOCK_SIZE;
  try {
    using _ = takeLock(`${assigned.path}/.lock`, LOCK_WAIT_MS);
    const raced = blockNamed(name);
    if (raced) return raced.port;
    const pinned = pinnedPort(root);
    if (pinned !== null) {
      for (const other of assigned.names()) if (blockNamed(other)?.port === pinned) assigned.remove(other);
      assigned.writeLine(name, JSON.stringify({ root, port: pinned }));
      return pinned;
    }
    const taken = new Set([...listeners().ports].map((port) => port - (port % BLOCK_SIZE)));
    for (const other of assigned.names()) {
      const block = blockNamed(other);
      if (block && stat(block.root)) taken.add(block.port);
      else assigned.remove(other);
    }
    let step = 0;
    while (step < BLOCK_COUNT && taken.has(portAt(step))) step++;
    assigned.writeLine(name, JSON.stringify({ root, port: portAt(step) }));
    return portAt(step);
  } catch (error) {
    swallow(error);
    // State cannot be written. The root's hash alone gives the same block each time, and most likely a free one.
    return pinnedPort(root) ?? portAt(0);
  }
}
