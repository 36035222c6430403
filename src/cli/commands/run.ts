import { basename } from "node:path";
import type { Launch, Launcher } from "../../adapter/contract.ts";
import { openWorktreeHere, sameFolderIn } from "../../call/enter-worktree.ts";
import { goTo } from "../../call/launch.ts";
import { findTrustedCheckout } from "../../checkout/checkout.ts";
import { HOSTS } from "../../hosts/index.ts";
import type { RunInfo } from "../../session/calling-process.ts";
import { loadConfig } from "../../session/config.ts";
import { callerDirectory } from "../../session/directory.ts";
import { checkedId, ID_VARIABLES, isInsideCommand } from "../../session/identity.ts";
import { ensureLink, linksDirectory } from "../../session/shell-links.ts";
import { rawArguments } from "../../system/arguments.ts";
import { CdshError, EXIT } from "../../system/errors.ts";
import { findProgram } from "../../system/files.ts";
import { processMark } from "../../system/processes.ts";
import { replaceProcess, type Variables } from "../../system/replace-process.ts";
import { tell } from "../../system/stdio.ts";
import { printable } from "../../system/text.ts";
import type { WorktreeRequest } from "../../worktree/create/open.ts";
import { worktreeFolders } from "../../worktree/create/pool.ts";
import { type CliCommand, defineCommand, trailingWords } from "../command.ts";

/** A shell's exit status for a command that it cannot find. */
const EXIT_NOT_FOUND = 127;

const DESCRIPTION = "Start any agent with cdsh as its shell, in a new session";

export const run: CliCommand = defineCommand({
  command: "run",
  describe: DESCRIPTION,
  builder: (parser) =>
    parser
      .usage(`cdsh run [--worktree NAME] -- AGENT [ARG...]\n\n${DESCRIPTION}`)
      .option("worktree", {
        type: "string",
        requiresArg: true,
        describe: "Start in this branch's worktree, making both if need be",
      })
      .option("carry", { type: "boolean", implies: "worktree", describe: "Take your uncommitted changes along" })
      .option("fetch", { type: "boolean", implies: "worktree", describe: "Fetch the base's upstream, and start there" })
      .option("from", {
        type: "string",
        requiresArg: true,
        implies: "worktree",
        describe: "Where a new branch starts",
      }),
  handler: async (options) => {
    const words = trailingWords(options);
    const [name] = words;
    if (name === undefined) throw new CdshError("name the agent after --, as in `cdsh run -- AGENT`.", EXIT.usage);
    // The agent is looked up without the folder of cdsh's shell links, which are meant only for the agent's commands.
    const folders = (process.env.PATH ?? "/usr/bin:/bin").split(":").filter((folder) => folder !== linksDirectory());
    const program = findProgram(name, folders.join(":"));
    if (program === null) throw new CdshError(`command not found: ${printable(name)}`, EXIT_NOT_FOUND);

    const id = options.session === undefined ? `run-${crypto.randomUUID()}` : checkedId(options.session);
    // Made absolute now, because --worktree changes the directory.
    const path = program.startsWith("/") ? program : `${callerDirectory()}/${program}`;
    const { worktree: branch, from, fetch, carry } = options;
    const worktreeVariables = branch === undefined ? {} : await goToWorktree({ branch, from, fetch, carry });

    // There is no link named sh: npx and its like start the agent through `sh -c`, and cdsh would then take the agent
    // itself for an agent's command.
    const bash = ensureLink("bash");
    ensureLink("cdsh");
    const variables: Variables = {
      ...Object.fromEntries(ID_VARIABLES.map(([variable]) => [variable, null])),
      ...(isInsideCommand() && { CDSH_WORKSPACE: null }),
      ...worktreeVariables,
      CDSH_INSIDE: null,
      CDSH_WORKDIR: null,
      CDSH_RELAY: null,
      CDSH_POOL: null,
      SHELL: basename(process.env.SHELL ?? "") === "zsh" ? ensureLink("zsh") : bash,
      PATH: [linksDirectory(), ...folders].join(":"),
    };
    const runRecord: RunInfo = { id, workspace: callerDirectory(), owner: processMark(process.pid) };
    variables[options.session === undefined ? "CDSH_RUN_SESSION" : "CDSH_SESSION"] = id;
    variables.CDSH_RUN = JSON.stringify(runRecord);
    const launcher = await HOSTS.find((host) => host.name === basename(name))?.launch?.();
    const additions = launcher && additionsFor(launcher, { words, isNamed: options.session !== undefined });
    const argv: (Buffer | string)[] = rawArguments(words.length);
    replaceProcess(path, argv.toSpliced(1, 0, ...(additions?.options ?? [])), {
      ...variables,
      ...additions?.variables,
    });
  },
});

/** Goes to the same subfolder of the worktree, if it has that. The host starts there, which makes it the workspace. */
async function goToWorktree(request: WorktreeRequest): Promise<Variables> {
  const startedIn = callerDirectory();
  const { root, remarks } = await openWorktreeHere(request);
  const directory = sameFolderIn(root, startedIn);
  [`starting in ${printable(directory)}`, ...remarks].forEach(tell);
  // A default directory that is not relative would take the agent's commands out of the worktree.
  const hasAbsoluteDefault = /^[/~]/.test(loadConfig().defaultDir ?? process.env._DEFAULT_WORKING_DIR ?? "");
  return { ...goTo(directory), CDSH_WORKSPACE: null, ...(hasAbsoluteDefault && { CDSH_DEFAULT_DIR: directory }) };
}

/** The options and variables that cdsh adds when it starts a known host. */
function additionsFor(
  launcher: Launcher,
  { words, isNamed }: Pick<Launch, "words" | "isNamed">,
): { options: string[]; variables: Variables } {
  const config = loadConfig();
  const checkout = config.worktrees ? findTrustedCheckout(callerDirectory()) : null;
  const offered = checkout ? worktreeFolders(checkout, config) : [];
  // The first folder is the pool, where new worktrees are made.
  const [pool] = offered;
  const worktrees =
    checkout && pool ? { checkout, folders: launcher.acceptedFolders?.(offered, words) ?? offered } : null;
  const launch: Launch = { words, isNamed, isFenced: config.fence, worktrees };
  const acceptedPool = worktrees?.folders.find((folder) => folder === pool) ?? null;
  return {
    options: launcher.launchOptions(launch),
    variables: { ...launcher.launchVariables?.(launch), CDSH_POOL: acceptedPool },
  };
}
