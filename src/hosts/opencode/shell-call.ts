import type { Unwrap } from "../../adapter/host-command.ts";
import { findIdentity } from "../../session/identity.ts";

/** The user's own `!command` comes in a script that first returns to the workspace, which would undo the override. */
export const unwrap: Unwrap = (script) => {
  if (process.argv.at(-2) !== "opencode") return null;
  const identity = findIdentity();
  const command = script.replace(/^[ \t]*cd -- "\$1"$/m, "");
  return identity && command !== script ? { identity, command, wrap: (text) => text } : null;
};
