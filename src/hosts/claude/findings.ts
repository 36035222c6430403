import { findCheckout } from "../../checkout/checkout.ts";
import type { Finding } from "../../install/contract.ts";
import { callerDirectory } from "../../session/directory.ts";
import { linksDirectory } from "../../session/shell-links.ts";
import { errorMessage } from "../../system/errors.ts";
import { linkTarget, readText } from "../../system/files.ts";
import { isObject, type JsonObject } from "../../system/json.ts";
import { basename, dirname } from "../../system/paths.ts";
import { printable } from "../../system/text.ts";
import { settingsFiles } from "./home.ts";

/** Also one from a state directory that is no longer in use. */
export function isOurShellLink(path: unknown): boolean {
  if (typeof path !== "string") return false;
  const isNamedSo = dirname(path) === linksDirectory() || /\/cdsh\/bin\/(ba|z)sh$/.test(path);
  return isNamedSo || basename(linkTarget(path) ?? "").startsWith("cdsh");
}

/** What would switch the wiring off without a word, in the settings of the user, this project and the organisation. */
export function inspectSettings(): Finding[] {
  const here = callerDirectory();
  const files = [...new Set([here, findCheckout(here)?.root ?? here].flatMap(settingsFiles))];
  const faults = [...files.flatMap(faultsInFile), ...variableFaults(process.env, "the environment")];
  return faults.length > 0 ? faults : [{ ok: true, message: "no setting switches off the hooks or the shell" }];
}

function faultsInFile(path: string): Finding[] {
  const source = printable(path);
  let settings: JsonObject;
  try {
    settings = { ...JSON.parse(readText(path, 16 << 20)?.trim() || "{}") };
  } catch (error) {
    const message = `Claude Code cannot read ${source}: ${errorMessage(error)}`;
    return [{ ok: false, message, fix: "Make it plain JSON, with no comments or trailing commas." }];
  }
  const env = isObject(settings.env) ? settings.env : {};
  const faults = ["disableAllHooks", "allowManagedHooksOnly"]
    .filter((name) => settings[name] === true)
    .map((name) => fault(name, source, "stops cdsh's hooks, so file tools and subagents do not follow"));
  if (env.CLAUDE_CODE_SHELL && !isOurShellLink(env.CLAUDE_CODE_SHELL)) {
    faults.push({
      ...fault("CLAUDE_CODE_SHELL", source, "names another shell, so `cd -` and the guard do not work"),
      fix: "Rename it to CDSH_SHELL, which keeps that shell behind cdsh.",
    });
  }
  return [...faults, ...variableFaults(env, source)];
}

function variableFaults(env: JsonObject, source: string): Finding[] {
  return Object.entries({
    CLAUDE_CODE_SHELL_PREFIX: "hides each command from cdsh",
    CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: "undoes every cd",
  })
    .filter(([name]) => !/^(0|false|)$/.test(String(env[name] ?? "")))
    .map(([name, effect]) => fault(name, source, effect));
}

function fault(name: string, source: string, effect: string): Finding {
  return { ok: false, message: `${name} in ${source} ${effect}`, fix: `Remove ${name} from ${source}.` };
}
