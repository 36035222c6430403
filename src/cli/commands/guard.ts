import { guardStatusOf } from "../../adapter/notice/status.ts";
import { buildGuard } from "../../guard/build.ts";
import { checkAccess } from "../../guard/check.ts";
import { BACK_END, makeOwnFolders, whyGuardIsUnavailable } from "../../guard/enforce.ts";
import { packageCaches } from "../../guard/package-caches.ts";
import { policyFor } from "../../guard/policy.ts";
import { loadConfig } from "../../session/config.ts";
import { sessionDirectory } from "../../session/directory.ts";
import { requireIdentity } from "../../session/identity.ts";
import { isUnusedId, listSessions, registerSession } from "../../session/lifecycle.ts";
import { firstRecord, sessionOf } from "../../session/session.ts";
import { SHORT_ID_LENGTH, shortId } from "../../session/short-ids.ts";
import { readGuard, writeGuard } from "../../session/store/guard-record.ts";
import type { Session } from "../../session/types.ts";
import { CdshError, EXIT } from "../../system/errors.ts";
import { stat } from "../../system/files.ts";
import { homeDirectory, isWithin } from "../../system/paths.ts";
import { print, tell } from "../../system/stdio.ts";
import { printable, suggestedWord } from "../../system/text.ts";
import {
  type CliCommand,
  currentSession,
  defineCommand,
  defineGroup,
  JSON_OPTION,
  peekedSession,
  printJson,
} from "../command.ts";
import { refuseForeignSession, refuseUnderGuard } from "../permissions.ts";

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
      .option("caches", { type: "boolean", describe: "Package managers' download caches are writable" })
      .example("cdsh guard set --write step-3 --read .", "")
      .example("cdsh guard set --worktree", ""),
  handler: (options) => {
    refuseUnderGuard("change a guard");
    const identity = requireIdentity(options.session);
    refuseForeignSession("change the guard of", identity.id);
    const isNew = isUnusedId(identity.id);
    if (isNew) refuseShortenedId(identity.id);
    const session = isNew ? sessionOf(firstRecord(identity)) : currentSession(options);
    const guard = buildGuard({
      write: absolutePaths(session, options.write),
      read: options.read ? absolutePaths(session, options.read) : null,
      worktreeOf: options.worktree ? sessionDirectory(session.record, loadConfig()) : null,
      spare: options.caches ? packageCaches() : undefined,
    });
    // The guard comes first, so that a new id is never usable without it.
    writeGuard(session.id, guard);
    if (isNew) {
      const { workspace } = registerSession(identity).record;
      tell(
        `there was no session ${printable(session.id)}, so it was created, with the workspace ${printable(workspace)}`,
      );
    }
    const policy = policyFor(session, guard);
    makeOwnFolders(policy);

    if (guard.write.length === 0) tell("nothing but temporary files is writable; --write adds a path");
    for (const path of [...guard.write, ...(guard.read ?? [])]) {
      if (stat(path) === null) tell(`${printable(path)} does not exist; it counts once it is made from outside`);
    }
    if (policy.write.some((root) => isWithin(process.execPath, root))) {
      tell(`a guarded command could replace cdsh itself, ${printable(process.execPath)}; install it elsewhere`);
    }
    const fault = whyGuardIsUnavailable();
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
    for (const path of guard.spare ?? []) print(`cache    ${printable(path)}`);
    for (const path of guard.read ?? ["anything"]) print(`read     ${printable(path)}`);
    print(`back end ${BACK_END}${whyGuardIsUnavailable() ? " (unavailable)" : ""}`);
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
    const session = peekedSession(options);
    for (const access of ["write", "read"] as const) {
      for (const path of absolutePaths(session, options[access])) checkAccess(session, access, path);
    }
  },
});

const clear = defineCommand({
  command: "clear",
  describe: "Remove the guard",
  handler: (options) => {
    refuseUnderGuard("clear a guard");
    const { id } = requireIdentity(options.session);
    refuseForeignSession("clear the guard of", id);
    writeGuard(id, null);
  },
});

/** Throws for a part of a session's id, as hosts and lists show it. A guard set on that would guard nothing. */
function refuseShortenedId(id: string): void {
  if (id.length < SHORT_ID_LENGTH) return;
  const fullId = listSessions()
    .filter(({ own }) => own.host !== null && (own.id.startsWith(id) || shortId(own.id) === id))
    .map(({ own }) => own.id)
    .sort((a, b) => a.length - b.length)[0];
  if (fullId === undefined) return;
  throw new CdshError(
    `there is no session ${printable(id)}: that is only a part of ${printable(fullId)}.\n` +
      `Pass \`--session ${suggestedWord(fullId)}\`, or make a new session first with \`cdsh session open\`.`,
  );
}

/** Makes paths absolute but does not normalise them: what `link/..` means is for the guard to judge. */
function absolutePaths(session: Session, paths: string[] = []): string[] {
  return paths.map((path) => {
    if (path === "") throw new CdshError("a path is empty.", EXIT.usage);
    if (/^~(\/|$)/.test(path)) return homeDirectory() + path.slice(1);
    return path.startsWith("/") ? path : `${sessionDirectory(session.record, loadConfig())}/${path}`;
  });
}

export const guard: CliCommand = defineGroup("guard", "Limit what the session may write and read", [
  set,
  show,
  check,
  clear,
]);
