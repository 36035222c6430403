import type { DirtyFile } from "../checkout/status.ts";
import { isKin, isLiveId, othersIn, recordOf } from "../session/presence.ts";
import { isWithin, pathBelow } from "../system/paths.ts";
import { printable, suggestedWord, toText } from "../system/text.ts";
import { type Contributor, contributorsTo } from "../undo/contributors.ts";
import type { Judged } from "./collision.ts";
import { listed, sessionName } from "./others.ts";
import { type Taking, unchangedBehindFilter } from "./uncommitted.ts";

/** A session's id, or null for the user. */
export type Owner = string | null;

export interface Shares {
  foreign: Map<Owner, DirtyFile[]>;
  own: DirtyFile[];
}

const FILES_SHOWN = 5;
const FILES_SUGGESTED = 8;

/** Whose the files are. With `liveOnly`, only another live session counts as somebody else. */
export function sharesOf(
  { record, config }: Judged,
  root: string,
  { files, sinceIndex }: Taking,
  liveOnly = false,
): Shares {
  if (files.length === 0) return { foreign: new Map(), own: [] };
  if (!config.undo) {
    // Nothing records who changed what, so all that can be told is who else is here.
    const others = liveOnly ? [] : othersIn(root, record).slice(0, 1);
    return { foreign: new Map(others.map(({ id }) => [id, files])), own: [] };
  }
  const verdicts = new Map<string, Owner | undefined>();
  const foreignOwner = (by: Contributor): Owner | undefined => {
    if (!by?.session) return liveOnly ? undefined : null;
    if (!verdicts.has(by.session)) {
      // A subagent that has ended leaves its work to the session that it worked for.
      const heir = [by.session, ...by.owners].find((id) => recordOf(id) !== null) ?? by.session;
      verdicts.set(by.session, isKin(record, heir) || (liveOnly && !isLiveId(heir)) ? undefined : heir);
    }
    return verdicts.get(by.session);
  };
  const contributors = contributorsTo(root, files, sinceIndex, config.undoLimit);
  const unchanged = new Set(
    liveOnly
      ? []
      : unchangedBehindFilter(
          root,
          files.filter((file) => contributors.get(file)?.[0] === null),
        ),
  );
  const shares: Shares = { foreign: new Map(), own: [] };
  for (const [file, all] of contributors) {
    if (unchanged.has(file)) continue;
    const owners = new Set(all.map(foreignOwner).filter((owner) => owner !== undefined));
    if (owners.size === 0 && all[0] !== null) shares.own.push(file);
    for (const owner of owners) shares.foreign.get(owner)?.push(file) ?? shares.foreign.set(owner, [file]);
  }
  return shares;
}

export function describeForeign({ foreign }: Shares): string {
  const described = [...foreign].map(([owner, files]) => {
    const who = owner === null ? "the user" : `the ${isLiveId(owner) ? "" : "ended "}session ${sessionName(owner)}`;
    return `${listed(
      files.map(({ path }) => printable(toText(path))),
      FILES_SHOWN,
    )}, by ${who}`;
  });
  return described.join("; ");
}

export function factsAtStake(root: string, { foreign }: Shares): string[] {
  return [...foreign].flatMap(([owner, files]) => files.map(({ path }) => `${root}/${toText(path)}\0${owner ?? ""}`));
}

/** The session's own files, as words of a command that runs in `directory`. */
export function ownWords({ own }: Shares, root: string, directory: string): string {
  const words = own
    .map(({ path }) => `${root}/${toText(path)}`)
    .map((path) => (isWithin(path, directory) ? pathBelow(path, directory) : path));
  return words.length > FILES_SUGGESTED ? "FILE..." : words.map(suggestedWord).join(" ");
}
