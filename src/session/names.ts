import { makePrivateDirectory, writeAtomically } from "../system/atomic.ts";
import { readText } from "../system/files.ts";
import { dirname } from "../system/path-text.ts";
import { hashedName, stateDirectory } from "./locations.ts";

// A name that the user gave a conversation stays with it, so that a resume needs no repeating. Like the guard that the
// name may lead to, a binding is never pruned.

/** The session of a host's conversation: the name bound to it, or else its own id. */
export function sessionNamed(conversation: string): string {
  return readText(bindingFile(conversation)) || conversation;
}

export function bindName(conversation: string, name: string): void {
  if (sessionNamed(conversation) === name) return;
  makePrivateDirectory(dirname(bindingFile(conversation)));
  writeAtomically(bindingFile(conversation), name);
}

function bindingFile(conversation: string): string {
  return `${stateDirectory()}/names/${hashedName(conversation)}`;
}
