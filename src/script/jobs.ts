import type { SyntaxNode } from "unbash";
import { forEachChild, parse } from "unbash";

const RUNS_TEXT = /^((.*\/)?(ba|z|da|k)?sh|eval)$/;

/** Whether a command may still be running when the script ends. In a text that was not understood, any `&` counts. */
export function leavesJob(text: string, tree: SyntaxNode | undefined): boolean {
  if (!/&(?<!&&|>&)(?!&)|coproc|setsid/.test(text)) return false;
  if (tree?.type !== "Script") return true;
  // A bare `wait` waits for the jobs that this shell started itself.
  const waitsAt = tree.commands.findLastIndex(
    ({ command }) => command.type === "Command" && command.name?.value === "wait" && command.args.length === 0,
  );
  return tree.commands.some((statement, at) => startsJob(statement, at < waitsAt));
}

function startsJob(node: SyntaxNode, isAwaited: boolean): boolean {
  if (!isAwaited && (node.type === "Coproc" || (node.type === "Statement" && node.background))) return true;
  if (node.type === "Command") {
    const words = [node.name, ...node.args].map((word) => (word?.type === "Word" ? word.value : ""));
    const inputs = node.redirects.filter((each) => each.type === "HereDoc").map(({ body }) => body.text);
    const shellAt = words.findIndex((word) => RUNS_TEXT.test(word));
    const inner = shellAt < 0 ? [] : [...words.slice(shellAt + 1), ...inputs];
    if (words[0] === "setsid" || inner.some((text) => leavesJob(text, parse(text)))) return true;
  }
  const isOwnShell = !["Subshell", "CommandExpansion", "Pipeline"].includes(node.type);
  let found = false;
  forEachChild(node, (child) => {
    found ||= startsJob(child, isAwaited && isOwnShell);
  });
  return found;
}
