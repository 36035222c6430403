import { mayHoldCd } from "../script/may-hold-cd.ts";
import type { Variables } from "../system/replace-process.ts";
import type { Call, GuardedStart } from "./call.ts";

/** Linux takes no longer argument. */
const ARGUMENT_LIMIT = 131_071;
const MAY_WRITE = />|\b(git|touch|mkdir|rm|rmdir|mv|cp|ln|tee|truncate)\s/;

/** The text of `-c` as the shell gets it. The usual command loads nothing more, and comes back as it is. */
export async function finalScript(call: Call, start: GuardedStart, variables: Variables): Promise<string> {
  const { config, wrapped, readsStartUp } = call;
  const typed = call.script ?? "";
  const wrap = (text: string): string => wrapped?.wrap(text) ?? text;
  if (start.guard !== null && MAY_WRITE.test(typed))
    (await import("../guard/foreseen-denial.ts")).foreseeDenial(start.session, start.guard, typed, start.directory);

  const mayMove = mayHoldCd(typed) || (wrapped?.follow ?? config.follow) === "always";
  const mayNeedWords =
    readsStartUp || call.restores || typed.includes("OLDPWD") || typed.includes("~-") || isExportedFunction(typed);
  if (!mayMove && !mayNeedWords) return wrap(typed);
  const prepared = mayMove ? (await import("./prepare-script.ts")).prepareScript(call, start) : typed;
  const whole = wrap((await import("./opening-words.ts")).withOpeningWords(call, start, prepared, variables));
  if (whole.length <= ARGUMENT_LIMIT) return whole;
  (await import("./prepare-script.ts")).tellStays("this command is too long to be followed", call, start);
  return wrap(typed);
}

function isExportedFunction(script: string): boolean {
  for (const name in process.env) if (name.startsWith("BASH_FUNC_") && script.includes(name.slice(10, -2))) return true;
  return false;
}
