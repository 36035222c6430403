import { basename } from "node:path";
import { isCommandName } from "./system/arguments.ts";
import { ENTRIES, type InternalEntry } from "./system/entries.ts";
import { enableJit } from "./system/jit.ts";

// Looks at the arguments, and loads only the one module that serves them.

const args = process.argv.slice(2);
const fileName = basename(process.argv0);
// A login shell's name starts with a dash.
const calledAs = fileName.startsWith("-") ? fileName.slice(1) : fileName;
const linkName = calledAs === "bash" || calledAs === "zsh" || calledAs === "sh" ? calledAs : null;
const command = args[args[0] === "--session" ? 2 : args[0]?.startsWith("--session=") ? 1 : 0];
const asksForHelp = args[1] === "--help" || args[1] === "-h";

const INTERNAL: Record<InternalEntry, (rest: string[]) => Promise<unknown>> = {
  [ENTRIES.recordMove]: async (rest) => (await import("./shell/record-move.ts")).recordMove(rest),
  [ENTRIES.reportMove]: runAddedWords,
  [ENTRIES.storedCommand]: runAddedWords,
  [ENTRIES.encodedCommand]: runAddedWords,
  [ENTRIES.printEnvironment]: async (rest) => (await import("./shell/print-environment.ts")).printEnvironment(rest),
  [ENTRIES.program]: runShellMode,
  [ENTRIES.hostHelper]: async ([name = "", ...rest]) =>
    (await (await import("./hosts/index.ts")).hostNamed(name).helper?.())?.runHelper(rest),
  [ENTRIES.probe]: async (rest) => (await import("./checkout/directory-report.ts")).printDirectoryReports(rest),
  [ENTRIES.recorder]: async (rest) => (await import("./undo/recorder/recorder.ts")).runRecorder(rest),
  [ENTRIES.finishWorktree]: async (rest) => {
    // Loading the hosts registers their instruction files, which a worktree gets copies of.
    await import("./hosts/index.ts");
    await (await import("./call/finish-worktree.ts")).runFinish(rest);
  },
};

if (Object.hasOwn(INTERNAL, args[0] ?? "")) {
  await INTERNAL[args[0] as InternalEntry](args.slice(1));
} else if (linkName) {
  await runShellMode();
} else if (args[0] === "hook" && (args.length === 2 || args[2] === "--serve") && !asksForHelp) {
  await (await import("./shell/hook.ts")).runHook(args[1] as string, args[2] === "--serve");
} else if (args[0] === "mcp" && !asksForHelp) {
  enableJit();
  await (await import("./mcp/entry.ts")).runMcp(args.slice(1));
} else if (command === undefined && calledAs === fileName && (await import("node:tty")).isatty(0)) {
  await runCli([...args, "ui"]);
} else if (
  isCommandName(command ?? "") ||
  (args.length === 1 && ["-h", "-help", "-v", "-V", "-version"].includes(command ?? ""))
) {
  await runCli(args);
} else {
  await runShellMode();
  // Shell mode returns only for a word that is neither a command nor a script. The command line suggests what was meant.
  await runCli(args);
}

async function runShellMode(): Promise<void> {
  await (await import("./shell/entry.ts")).runShellMode(linkName, args);
}

async function runAddedWords(): Promise<void> {
  (await import("./shell/added-words.ts")).runAddedWords(args);
}

async function runCli(argv: string[]): Promise<void> {
  enableJit();
  await (await import("./cli/entry.ts")).runCli(argv);
}
