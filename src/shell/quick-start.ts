import type { KeptPolicy } from "../guard/kept-policy.ts";
import { DIALECTS } from "../hosts/dialects.ts";
import { ID_VARIABLES } from "../session/id-variables.ts";
import type { SessionRecord } from "../session/record.ts";
import { mayHoldCd } from "../system/bash/glance.ts";
import { factsOf, namesIn, processDirectory, readText, realPath, touch } from "../system/files.ts";
import { cString, isLinux, libc } from "../system/libc.ts";
import { findRealShell } from "../system/real-shell.ts";
import { replaceProcess, type Variables } from "../system/replace-process.ts";

// A short cut for the commonest call: a known session, all in order, and a command that cannot move it. Each function,
// module and array method costs tens of microseconds the first time that it runs, which for the general path adds up
// to half the runtime's own start. So this is plain loops, and it decides nothing: on anything unusual it returns, and
// entry.ts starts afresh. tests/e2e/quick-start.test.js holds the two to the same result.

const UNUSUAL_VARIABLES = ["CDSH_INSIDE", "CDSH_FOLLOW", "CDSH_DEFAULT_DIR", "_DEFAULT_WORKING_DIR"];

export async function quickStart(linkName: string | null, args: string[]): Promise<void> {
  let plan: Plan | null;
  try {
    plan = isLinux ? planFor(linkName, args[1] as string) : null;
  } catch {
    return;
  }
  if (plan === null) return;
  const { shell, directory, variables, policy } = plan;
  try {
    if (libc.chdir(cString(directory)) !== 0) return;
    if (policy) (await import("../guard/landlock.ts")).restrictWithLandlock(policy);
    replaceProcess(shell.path, [shell.name === linkName ? process.argv0 : shell.name, ...args], variables);
  } catch (error) {
    (await import("./refusal.ts")).refuse(error);
  }
}

interface Plan {
  shell: { name: string; path: string };
  directory: string;
  variables: Variables;
  policy: KeptPolicy["policy"] | null;
}

function planFor(linkName: string | null, script: string): Plan | null {
  const { env } = process;
  if (mayHoldCd(script) || script.includes("\ufffd") || script[0] === "-" || script[0] === "+") return null;
  if (process.argv0.startsWith("-")) return null;
  for (const name of UNUSUAL_VARIABLES) if (env[name]) return null;
  for (const dialect of DIALECTS) if (dialect.matches(script)) return null;

  let id: string | undefined;
  const ids: Record<string, string | undefined> = {};
  for (const source of ID_VARIABLES) {
    ids[source[0]] = env[source[0]];
    id ||= env[source[0]];
  }
  const state = env.CDSH_HOME || `${env.XDG_STATE_HOME || `${env.HOME}/.local/state`}/cdsh`;
  const config = `${env.XDG_CONFIG_HOME || `${env.HOME}/.config`}/cdsh/config.toml`;
  if (!id || !env.HOME || !state.startsWith("/") || !config.startsWith("/") || readText(config) !== null) return null;

  const folder = `${state}/sessions/${Bun.SHA256.hash(id, "hex").slice(0, 32)}`;
  if (namesIn(`${folder}/inbox`, 1).length > 0) return null;
  const record: SessionRecord | null = JSON.parse(readText(`${folder}/session.json`) ?? "null");
  if (record?.version !== 1 || record.aliasOf !== null) return null;
  const here = processDirectory();
  if (env.CDSH_WORKDIR ? env.CDSH_WORKDIR !== "." : here !== record.workspace) return null;

  const directory = record.override === null ? record.workspace : record.override.directory;
  if (realPath(directory) !== directory) return null;
  const checkout = record.override?.checkout;
  if (checkout) {
    const entry = factsOf(`${checkout.root}/.git`);
    const identity = entry?.kind === "file" ? readText(`${checkout.root}/.git`)?.trim() : entry?.identity;
    if (identity !== checkout.identity) return null;
  }

  const variables: Variables = {
    CDSH_WORKDIR: null,
    CDSH_INSIDE: JSON.stringify({ id, host: record.host, variables: ids }),
  };
  if (directory !== here) variables.PWD = directory;
  if (record.previous !== null) variables.OLDPWD = record.previous;

  const guard = readText(`${folder}/guard.json`);
  const kept: KeptPolicy | null = guard === null ? null : JSON.parse(readText(`${folder}/policy.json`) ?? "null");
  if (guard !== null) {
    if (kept?.version !== 1 || kept.basis !== `${guard}\0${record.workspace}\0${state}\0${env.TMPDIR ?? ""}`)
      return null;
    for (const own of kept.policy.ownFolders) if (!factsOf(own)) return null;
    Object.assign(variables, kept.variables);
  }

  const shell = findRealShell(linkName);
  if (record.host !== null && !touch(`${state}/calls/${record.host}-shell`)) return null;
  touch(`${folder}/session.json`);
  return { shell, directory, variables, policy: kept?.policy ?? null };
}
