import { FORMAT_VERSION, readVersioned } from "../../session/store/record.ts";
import { stateFolder } from "../../session/store/state-folder.ts";
import { parseObject } from "../../system/json.ts";

// Gemini CLI gives its session id only to hooks. Written into the command, the id would change what the user's policies
// see, so the hook leaves it in a file, the handoff, named for the process that starts both the hook and the shell.

export interface Handoff {
  id: string;
  /** Hashes of the latest commands that must start in the session's directory, although no `dir_path` says so. */
  placedByShell?: string[];
  /** A hook reads the command's output. Without that, a move cannot be sent out of a sandbox. */
  hasHookAfter: boolean;
}

const handoffs = stateFolder("hosts", "gemini");

/** What `cdsh run` named this start of Gemini CLI; empty when it was started otherwise. */
export function launchName(): string {
  return process.env.CDSH_RUN_SESSION || process.env.CDSH_SESSION || "";
}

/** For the hook. Writes only when something changes, and replaces a damaged file. */
export function leaveHandoff(change: (last: Handoff | null) => Handoff): void {
  const last = handoffs.read(handoffName());
  const next = JSON.stringify({ version: FORMAT_VERSION, ...change(parseObject(last ?? "") as Handoff | null) });
  if (next !== last) handoffs.write(handoffName(), next);
}

/** For the shell. In a sandbox the shell has another parent, so it takes the newest handoff of the same `cdsh run`. */
export function findHandoff(): (Handoff & { isSandboxed: boolean }) | null {
  const own = read(handoffName());
  if (own !== null) return { ...own, isSandboxed: false };
  if (launchName() === "") return null;
  const [newest] = handoffs
    .names()
    .filter((name) => name.startsWith(launchPrefix()))
    .sort((a, b) => (handoffs.modifiedAt(b) ?? 0) - (handoffs.modifiedAt(a) ?? 0));
  const found = newest === undefined ? null : read(newest);
  return found && { ...found, isSandboxed: true };
}

export function hasSameParentAsHook(): boolean {
  return handoffs.modifiedAt(handoffName()) !== null;
}

export function removeHandoff(): void {
  handoffs.remove(handoffName());
}

function read(name: string): Handoff | null {
  const path = `${handoffs.path}/${name}`;
  return readVersioned(path, ({ id }) => typeof id === "string", "Run the command again.") as Handoff | null;
}

const launchPrefix = (): string => `${Bun.SHA256.hash(launchName(), "hex").slice(0, 16)}-`;
const handoffName = (): string => `${launchPrefix()}${process.ppid}`;
