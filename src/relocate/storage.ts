import { CdshError } from "../system/errors.ts";
import { printable } from "../system/text.ts";

// What a host says about its stored conversations. A storage only reads and describes; the engine does every write.

export interface StoredConversation {
  id: string;
  /** The directory that the host has it filed under. */
  workspace: string;
}

export interface RelocationRoute {
  id: string;
  from: string;
  /** The new workspace, with symbolic links resolved. */
  to: string;
}

export interface FileRoute extends RelocationRoute {
  /** The ids of the subagents that move along. */
  followers: string[];
  transfers: Pick<Transfer, "from" | "to">[];
}

/** The new file is `head`, then the old one from byte `skip` on, then `tail`. */
export interface FileRewrite {
  skip?: number;
  head?: Uint8Array;
  tail?: Uint8Array;
}

/** A file or a whole folder. `to` may equal `from`, as when two directories share a storage key. */
export interface Transfer {
  from: string;
  to: string;
  /** Keyed by the file's old absolute path. Every other file is carried over unchanged. */
  rewrites?: Record<string, FileRewrite>;
}

export interface StoredFiles {
  /** The first is the conversation itself. */
  transfers: Transfer[];
  /** The ids of the subagents whose conversations are among the transfers. */
  followers?: string[];
  /** Files that the host locks with flock(2) while the conversation is open. The relocation locks those that exist. */
  locks?: string[];
}

/**
 * An edit of a small text file, such as a host's list of conversations (its ledger). A null text means that the file
 * does not exist. Applying the edit twice must change nothing more, and `apply` throws to refuse.
 */
export interface TextEdit {
  path: string;
  apply(text: string | null): string | null;
}

/** A folder that has been renamed. */
export interface Rename {
  from: string;
  to: string;
  /** False when the old folder still exists. It then keeps its own settings, such as the user's trust. */
  isGone: boolean;
  /** The old names of the projects that have conversations, `from` included. */
  projects: string[];
}

/** Something that is stored by project, not by conversation. Each step is atomic, and can be repeated. */
export interface ProjectData {
  /** A description, which the user is shown in the plan. */
  what: string;
  edits?: TextEdit[];
  /**
   * Files and folders to move. Where the destination exists, both are kept. An entry that `isShared` with other
   * projects is copied instead.
   */
  files?: { from: string; to: string; isShared?: boolean }[];
}

type Awaitable<Value> = Value | Promise<Value>;

export interface Storage {
  title: string;
  /** For a host with a sandbox around the workspace: whether that is on by default, or the user must turn it on. */
  sandbox?: "default" | "optional";
  /** cdsh's plugin in the host relocates an idle conversation, so the host need not exit first. */
  relocatesLive?: boolean;
  /** Copies are staged in a hidden folder here: on the conversations' file system, and outside what the host lists. */
  stagingRoot(): string;
  /** The conversation's workspace; null when nothing is stored. `hint` is where cdsh believes it to be. */
  locate(id: string, hint: string | null): Awaitable<string | null>;
  /** At least the conversations in or below `root`, which may no longer exist. Subagents are left to their parents. */
  list(root: string, onUnreadable: (error: unknown) => void): Awaitable<StoredConversation[]>;
  /**
   * Why the host may write to the conversation at any moment, as in "HOST is running (process 7)", or null. The id is
   * empty for a whole project.
   */
  inUse(route: RelocationRoute): string | null;
  /** Lists the files to move, and how to rewrite them. Throws a CdshError to refuse the relocation. */
  describe(route: RelocationRoute): Awaitable<StoredFiles>;
  /** Applied after the transfers, and again after an interruption. A live relocation leaves them to the plugin. */
  edits?(routes: FileRoute[]): TextEdit[];
  /** The host's `edits` rewrite files that list every conversation, so a relink makes them once, for all. */
  batchesEdits?: boolean;
  /** What the host stores by project path, apart from conversations, and how it follows a renamed folder. */
  projectData?(rename: Rename): Awaitable<ProjectData[]>;
  /** The last step: an atomic, repeatable change, such as a database transaction. Returns a function to undo it. */
  commit?(route: FileRoute): () => void;
}

// A relink relocates many conversations, and looks each one up. Within such a batch, a host's folders are therefore
// listed only once.

let listings: Map<string, unknown> | null = null;

export async function inBatch<Result>(work: () => Promise<Result>): Promise<Result> {
  listings = new Map();
  try {
    return await work();
  } finally {
    listings = null;
  }
}

/**
 * Calls `list`, or inside a batch returns what it gave the first time for this `key`. That may be out of date, so the
 * caller checks that each entry is still there.
 */
export function cachedInBatch<Result>(key: string, list: () => Result): Result {
  if (listings === null) return list();
  if (!listings.has(key)) listings.set(key, list());
  return listings.get(key) as Result;
}

/** Loads a host's storage, by the host's name. `hosts/index.ts` fills this table in. */
export const STORAGES: Record<string, () => Promise<{ storage: Storage }>> = {};

export async function storageOf(host: string | null): Promise<Storage | null> {
  const load = host !== null && Object.hasOwn(STORAGES, host) ? STORAGES[host] : undefined;
  return load ? (await load()).storage : null;
}

/** Reads each item. An item that cannot be read is reported, and one that gives null is left out. */
export function readEach<Item, Result>(
  items: Item[],
  read: (item: Item) => Result | null,
  onUnreadable: (error: unknown, item: Item) => unknown = () => {},
): Result[] {
  return items.flatMap((item) => {
    try {
      return read(item) ?? [];
    } catch (error) {
      onUnreadable(error, item);
      return [];
    }
  });
}

/** Returns a conversation's one path, if any. Throws for several, since only the user knows which copy counts. */
export function onlyCopy(paths: string[]): string | undefined {
  if (paths.length < 2) return paths[0];
  const copies = paths.map(printable).join(" and ");
  throw new CdshError(`the conversation is stored more than once: ${copies}.\nKeep one, and try again.`);
}
