import type { Checkout } from "../checkout/checkout.ts";
import { branchOf } from "../checkout/repository.ts";
import { FILES, hashedName } from "../session/locations.ts";
import { ancestorsOf, othersIn } from "../session/presence.ts";
import type { SessionRecord } from "../session/record.ts";
import { folderOfSession } from "../session/state-folder.ts";
import { parseObject } from "../system/json.ts";

// Every call looks at the branch. A change since the call before is the session's own if that call could have made it.

/** Whether a call may change the branch: `maybe` for a program that cdsh cannot see into. */
export type Reach = "no" | "maybe" | "yes";

export interface BranchNote {
  branch: string;
  /** That of the last call. */
  reach: Reach;
  /** Branches that a call has named to switch to, until the next change. */
  named?: string[];
  /** The branch that someone else has changed it from, until the session has been told. */
  changedFrom?: string;
  /** The session has made a stash on this checkout's branch. */
  stashedOn?: string[];
}

/** Programs that run no others. */
const INERT =
  "[ : basename cat cd cp cut date df diff dirname du echo false file grep head ls mkdir mv printf pwd rg rm sed sleep sort stat tail tee test touch tr true uniq wc which".split(
    " ",
  );

export function isInert(name: string | null): boolean {
  return name === "" || INERT.includes(name ?? "?");
}

/** Brings the note up to date. `change` adds what the call that is about to run does. */
export function lookAtBranch(
  record: SessionRecord,
  checkout: Checkout,
  change: (note: BranchNote) => BranchNote,
): BranchNote {
  // A session and its subagents share one note.
  const { id } = ancestorsOf(record).at(-1) ?? record;
  const [folder, name] = [folderOfSession(id, FILES.git), hashedName(checkout.root)];
  const line = folder.readLine(name);
  const branch = branchOf(checkout) ?? "";
  let note = (parseObject(line) as BranchNote | null) ?? { branch, reach: "no" };
  if (note.branch !== branch) {
    const from = isOwnChange(note, branch, record, checkout) ? branch : (note.changedFrom ?? note.branch);
    note = { ...note, branch, named: undefined, changedFrom: from === branch ? undefined : from };
  }
  const next = JSON.stringify(change(note));
  if (next !== line) folder.writeLine(name, next);
  return note;
}

function isOwnChange({ reach, named }: BranchNote, branch: string, record: SessionRecord, { root }: Checkout): boolean {
  // A name may be a commit's, which detaches HEAD, or a remote branch's.
  if (reach === "yes" || named?.some((name) => branch === "" || `/${name}`.endsWith(`/${branch}`))) return true;
  return reach === "maybe" && othersIn(root, record).length === 0;
}
