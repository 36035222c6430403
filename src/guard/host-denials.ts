import { resolve } from "node:path";
import { checkoutsAround, findTrustedCheckout, mainCheckout } from "../checkout/checkout.ts";
import type { Session } from "../session/types.ts";
import { pathBelow } from "../system/paths.ts";
import { livePid, processTable } from "../system/processes.ts";
import type { Access } from "./check.ts";

// Extends a host's own deny rules, such as one against reading `.env`, to every checkout. Such a rule names a path in
// the host's project, and so misses the same file in another checkout.

export type PathTest = (path: string) => boolean;

/** What the host applies a rule to. `command`: a command that names the path. `program`: any program, by a sandbox. */
export type Enforcement = "file-tool" | "content-search" | "command" | "program";

export interface Denial {
  /** The rule or its file, as a message names it. */
  source: string;
  access: Access;
  against: Enforcement[];
  /** The host's own names for the file tools that the rule is limited to. */
  tools?: string[];
  /** Takes an absolute path. */
  matches: PathTest;
}

/** Reads the deny rules of a host that is started in `project`. `argv` is its command line, or empty when unknown. */
export type DenialReader = (project: string, argv: string[]) => Promise<Denial[]>;

/** The hosts' readers, by the host's name. hosts/index.ts fills the table, since this layer may import no host. */
export const DENIAL_READERS: Record<string, DenialReader> = {};

/** The rules of a host that runs in `project`, for the repository's checkouts where the host would miss them. */
export async function extendedDenials(read: DenialReader, project: string, argv: string[]): Promise<Denial[]> {
  const own = findTrustedCheckout(project);
  if (own === null) return [];
  const denialsAt = async (root: string): Promise<Denial[]> => {
    const denials = await read(resolve(root, `./${pathBelow(project, own.root)}`), argv);
    // A rule that matches any name denies the whole checkout. It only keeps the host in its own, and is not extended.
    return root === own.root ? denials : denials.filter(({ matches }) => !matches(`${root}/any name`));
  };
  const extend = async (root: string): Promise<Denial[]> =>
    (await denialsAt(root)).map((denial) => ({
      ...denial,
      matches(path) {
        const checkout = checkoutsAround(path).find(({ commonDirectory }) => commonDirectory === own.commonDirectory);
        if (checkout === undefined || (checkout.root === own.root && root === own.root)) return false;
        return denial.matches(resolve(root, `./${pathBelow(path, checkout.root)}`));
      },
    }));
  // A host that is started in a worktree sees neither the main checkout's untracked settings nor its paths.
  const roots = new Set([own.root, mainCheckout(own.commonDirectory) ?? own.root]);
  return (await Promise.all([...roots].map(extend))).flat();
}

/** Returns a test of whether a session's host denies reading a path, or the same path in another checkout. */
export async function deniedToRead({ record }: Session): Promise<PathTest> {
  const read = DENIAL_READERS[record.host ?? ""];
  if (read === undefined) return () => false;
  const project = record.adapter.root ?? record.workspace;
  const argv = commandLineOf(record.openIn ? livePid(record.openIn) : null);
  const denials = [...(await read(project, argv)), ...(await extendedDenials(read, project, argv))];
  return (path) => denials.some(({ access, matches }) => access === "read" && matches(path));
}

/**
 * Returns a test of whether any host's sandbox denies reading a path in this checkout. Every host counts, since any may
 * enter a worktree, where nothing could keep a program from reading a copy of the file.
 */
export async function deniedToPrograms(root: string): Promise<PathTest> {
  const all = await Promise.all(Object.values(DENIAL_READERS).map((read) => read(root, [])));
  const denials = all.flat().filter(({ access, against }) => access === "read" && against.includes("program"));
  return (path) => denials.some(({ matches }) => matches(path));
}

export function commandLineOf(hostPid: number | null): string[] {
  return hostPid === null ? [] : processTable.argumentsOf(hostPid);
}
