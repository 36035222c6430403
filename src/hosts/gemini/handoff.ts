import { stateDirectory } from "../../session/locations.ts";
import { FORMAT_VERSION, readVersioned } from "../../session/record.ts";
import { makePrivateDirectory, writeAtomically } from "../../system/atomic.ts";
import { namesIn, nodeFs, stat } from "../../system/files.ts";

// Gemini CLI gives its session id only to hooks. Written into the command, the id would change what the user's policies
// see, so the hook leaves it in a file named for the process that starts both the hook and the shell.

export interface Handoff {
  id: string;
  /** A command that starts in the session's directory although Gemini CLI could not be told so. */
  wayOut: string | null;
  /** No hook reads the command's output, so a move cannot be sent out of a sandbox. */
  isUnheard?: boolean;
}

const UNUSED_MS = 30 * 24 * 3_600_000;

/** What `cdsh run` named this start of Gemini CLI; empty when it was started otherwise. */
export function launchName(): string {
  return process.env.CDSH_RUN_SESSION || process.env.CDSH_SESSION || "";
}

/** For the hook. It costs a write only when something changes. */
export function leaveHandoff(change: (last: Handoff | null) => Handoff): void {
  let last: Handoff | null = null;
  try {
    last = read(ownFile());
  } catch {
    // A damaged one is replaced.
  }
  const next = change(last);
  if (next.id === last?.id && next.wayOut === last.wayOut && next.isUnheard === last.isUnheard) return;
  makePrivateDirectory(folder());
  writeAtomically(ownFile(), JSON.stringify({ version: FORMAT_VERSION, ...next }));
}

/** For the shell. A sandbox gives it another parent, and then the launch's newest handoff stands in. */
export function findHandoff(): (Handoff & { isSandboxed?: true }) | null {
  const own = read(ownFile());
  if (own !== null || launchName() === "") return own;
  const [newest] = files()
    .filter((path) => path.startsWith(launchPrefix()))
    .sort((a, b) => age(a) - age(b));
  const found = newest === undefined ? null : read(newest);
  return found && { ...found, isSandboxed: true };
}

/** Whether the process that started this one has also started the hook. */
export function isOwnChild(): boolean {
  return stat(ownFile()) !== null;
}

/** Also those that crashed hosts left behind. */
export function removeHandoff(): void {
  for (const path of files()) if (path === ownFile() || age(path) > UNUSED_MS) nodeFs().rmSync(path, { force: true });
}

function read(path: string): Handoff | null {
  const wayOut = "Run the command again.";
  return readVersioned(path, ({ id }) => typeof id === "string", wayOut) as Handoff | null;
}

const folder = (): string => `${stateDirectory()}/gemini`;
const files = (): string[] => namesIn(folder()).map((name) => `${folder()}/${name}`);
const launchPrefix = (): string => `${folder()}/${Bun.SHA256.hash(launchName(), "hex").slice(0, 16)}-`;
const ownFile = (): string => `${launchPrefix()}${process.ppid}`;
const age = (path: string): number => Date.now() - (stat(path)?.modifiedAt ?? 0);
