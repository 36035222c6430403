import { isCommandName } from "./system/arguments.ts";

const args = process.argv.slice(2);
const fileName = process.argv0.slice(process.argv0.lastIndexOf("/") + 1);
const calledAs = fileName.startsWith("-") ? fileName.slice(1) : fileName;
const linkName = calledAs === "bash" || calledAs === "zsh" || calledAs === "sh" ? calledAs : null;
const first = args[args[0] === "--session" ? 2 : args[0]?.startsWith("--session=") ? 1 : 0];
const asksForHelp = args[1] === "--help" || args[1] === "-h";

if (args[0] === "--cdsh-moved") {
  await (await import("./shell/record-move.ts")).recordMove(args.slice(1));
} else if (args[0] === "--cdsh-reached" || args[0] === "--cdsh-call" || args[0] === "--cdsh-words") {
  (await import("./shell/added-words.ts")).runAddedWords(args);
} else if (args[0] === "--cdsh-helper") {
  const host = (await import("./hosts/index.ts")).hostNamed(args[1] ?? "");
  await (await host.helper?.())?.runHelper(args.slice(2));
} else if (args[0] === "--cdsh-survey") {
  (await import("./checkout/survey.ts")).runSurvey(args.slice(1));
} else if (args[0] === "--cdsh-recorder") {
  (await import("./undo/recorder/recorder.ts")).runRecorder(args.slice(1));
} else if (args[0] === "--cdsh-finish") {
  // Each host names its instruction files there.
  await import("./hosts/index.ts");
  await (await import("./call/finish-worktree.ts")).runFinish(args.slice(1));
} else if (linkName) {
  await (await import("./shell/entry.ts")).runShellMode(linkName, args);
} else if (args[0] === "hook" && (args.length === 2 || args[2] === "--serve") && !asksForHelp) {
  await (await import("./shell/hook.ts")).runHook(args[1] as string, args[2] === "--serve");
} else if (args[0] === "mcp" && !asksForHelp) {
  Bun.unsafe.setJITPolicy(1);
  await (await import("./mcp/entry.ts")).runMcp(args.slice(1));
} else if (first === undefined && calledAs === fileName && process.getBuiltinModule("node:tty").isatty(0)) {
  await runCli([...args, "ui"]);
} else if (isCommandName(first ?? "") || (first === "-h" && args.length === 1)) {
  await runCli(args);
} else {
  await (await import("./shell/entry.ts")).runShellMode(null, args);
  // Neither a command nor a script: the command line suggests what was meant.
  await runCli(args);
}

async function runCli(argv: string[]): Promise<void> {
  Bun.unsafe.setJITPolicy(1);
  await (await import("./cli/entry.ts")).runCli(argv);
}
