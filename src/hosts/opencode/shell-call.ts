import { bareCommand } from "../../adapter/bare-command.ts";
import type { Unwrap } from "../../adapter/contract.ts";
import { readCommand } from "../../script/command.ts";
import { endsInCd } from "../../script/directory-commands.ts";
import { loadConfig } from "../../session/config.ts";
import { findIdentity } from "../../session/identity.ts";
import type { ByteString } from "../../system/text.ts";

/** The user's own `!command` comes in a script that first returns to the workspace, which would undo the override. */
export const unwrap: Unwrap = async (script) => {
  if (!["opencode", "kilo"].includes(process.argv.at(-2) ?? "")) return null;
  const identity = findIdentity();
  const command = script.replace(/^[ \t]*cd -- "\$1"$/m, "") as ByteString;
  if (identity === null || command === script) return null;
  // What the user typed is inside an `eval`, where only `always` sees a `cd`.
  const typed = /^\s*eval "(.*)"\s*$/m.exec(command)?.[1] ?? "";
  const moves = endsInCd(await readCommand(typed as ByteString)) && loadConfig().follow !== "never";
  return { ...bareCommand(identity, command), follow: moves ? "always" : undefined };
};
