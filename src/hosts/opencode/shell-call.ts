import type { Unwrap } from "../../adapter/contract.ts";
import { seemsToEndInCd } from "../../script/directory-commands.ts";
import { loadConfig } from "../../session/config.ts";
import { findIdentity } from "../../session/identity.ts";

/** The user's own `!command` comes in a script that first returns to the workspace, which would undo the override. */
export const unwrap: Unwrap = (script) => {
  if (!["opencode", "kilo"].includes(process.argv.at(-2) ?? "")) return null;
  const identity = findIdentity();
  const command = script.replace(/^[ \t]*cd -- "\$1"$/m, "");
  if (identity === null || command === script) return null;
  // What the user typed is inside an `eval`, where only `always` sees a `cd`.
  const typed = /^\s*eval "(.*)"\s*$/m.exec(command)?.[1] ?? "";
  const moves = seemsToEndInCd(typed) && loadConfig().follow !== "never";
  return { identity, command, wrap: (text) => text, follow: moves ? "always" : undefined };
};
