import { touchNote } from "../system/notes.ts";
import { findCheckout } from "./checkout.ts";
import { hashedName, stateDirectory } from "./locations.ts";
import type { SessionRecord } from "./record.ts";

// Each checkout has a folder with an empty file for every session that has been in it, so that nobody need read all
// sessions. An entry is only a lead: whoever reads one checks it against the record, and removes it if it is out of date.

export function presenceFolders(): string {
  return `${stateDirectory()}/present`;
}

export function presenceFolder(root: string): string {
  return `${presenceFolders()}/${hashedName(root)}`;
}

/** The root of the checkout that the session is in. */
export function checkoutOf({ override, workspace }: SessionRecord): string | null {
  return (override ? override.checkout : findCheckout(workspace))?.root ?? null;
}

/** True when the session is new to its checkout. */
export function markPresent(record: SessionRecord): boolean {
  const root = checkoutOf(record);
  return root !== null && touchNote(`${presenceFolder(root)}/${hashedName(record.id)}`);
}
