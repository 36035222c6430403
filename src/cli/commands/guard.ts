import { buildGuard } from "../../guard/build.ts";
import { checkAccess } from "../../guard/check.ts";
import { BACK_END, backEndFault, makeOwnFolders } from "../../guard/enforce.ts";
import { policyFor } from "../../guard/policy.ts";
import { loadConfig } from "../../session/config.ts";
import { sessionDirectory } from "../../session/directory.ts";
import { readGuard, writeGuard } from "../../session/guard-record.ts";
import { requireIdentity } from "../../session/identity.ts";
import type { Session } from "../../session/session.ts";
import { guardStatusOf } from "../../session/status.ts";
import { CdshError, EXIT } from "../../system/errors.ts";
import { factsOf } from "../../system/files.ts";
import { print, tell } from "../../system/output.ts";
import { homeDirectory, isWithin } from "../../system/paths.ts";
import { printable } from "../../system/text.ts";
import { type Command, currentSession, defineCommand, defineGroup, JSON_OPTION, printJson } from "../command.ts";
import { refuseUnderGuard } from "../under-guard.ts";

const PATHS = { type: "string", array: true, requiresArg: true } as const;

const set = defineCommand({
  command: "set",
  describe: "Replace the guard",
  builder: (parser) =>
    parser
      .option("write", { ...PATHS, describe: "A writable path; repeat for more" })
      .option("read", { ...PATHS, describe: "A readable path; with none, everything is readable" })
      .option("worktree", {
        type: "boolean",
        describe: "The current worktree is writable, its other checkouts are not",
      })
      .example("cdsh guard set --write step-3 --read .", "")
      .example("cdsh guard set --worktree", ""),
  handler: (options) => {
    refuseUnderGuard("change a guard");
    const session = currentSession(options);
    const guard = buildGuard({
      write: locate(session, options.write),
      read: options.read ? locate(session, options.read) : null,
      worktreeOf: options.worktree ? sessionDirectory(session.record, loadConfig()) : null,
    });
    writeGuard(session.id, guard);
    const policy = policyFor(session, guard);
    makeOwnFolders(policy);

    if (guard.write.length === 0) tell("nothing but temporary files is writable; --write adds a path");
    for (const path of [...guard.write, ...(guard.read ?? [])]) {
      if (factsOf(path) === null) tell(`${printable(path)} does not exist; it counts once it is made from outside`);
    }
    if (policy.write.some((root) => isWithin(process.execPath, root))) {
      tell(`a guarded command could replace cdsh itself, ${printable(process.execPath)}; install it elsewhere`);
    }
    const fault = backEndFault();
    if (fault) tell(`commands will be refused, because the guard cannot be enforced: ${fault}.`);
  },
});

const show = defineCommand({
  command: "show",
  describe: "Show the guard",
  builder: (parser) => parser.option("json", JSON_OPTION),
  handler: (options) => {
    const { id } = requireIdentity(options.session);
    const guard = readGuard(id);
    if (options.json) return printJson(guardStatusOf(id));
    if (guard === null) return print("no guard");
    for (const path of guard.write) print(`write    ${printable(path)}`);
    for (const path of guard.read ?? ["anything"]) print(`read     ${printable(path)}`);
    print(`back end ${BACK_END}${backEndFault() ? " (unavailable)" : ""}`);
  },
});

const check = defineCommand({
  command: "check",
  describe: "Exit 0 if the guard allows the access, and 1 if not",
  builder: (parser) =>
    parser
      .option("write", { ...PATHS, describe: "A path to write" })
      .option("read", { ...PATHS, describe: "A path to read" }),
  handler: (options) => {
    if (!options.write && !options.read) throw new CdshError("give --write PATH or --read PATH.", EXIT.usage);
    const session = currentSession(options);
    for (const access of ["write", "read"] as const) {
      for (const path of locate(session, options[access])) checkAccess(session, access, path);
    }
  },
});

const clear = defineCommand({
  command: "clear",
  describe: "Remove the guard",
  handler: (options) => {
    refuseUnderGuard("clear a guard");
    writeGuard(requireIdentity(options.session).id, null);
  },
});

/** Absolute but not normalised: what `link/..` means is for the guard to judge. */
function locate(session: Session, paths: string[] = []): string[] {
  return paths.map((path) => {
    if (path === "") throw new CdshError("a path is empty.", EXIT.usage);
    if (/^~(\/|$)/.test(path)) return homeDirectory() + path.slice(1);
    return path.startsWith("/") ? path : `${sessionDirectory(session.record, loadConfig())}/${path}`;
  });
}

export const guard: Command = defineGroup("guard", "Limit what the session may write and read", [
  set,
  show,
  check,
  clear,
]);
