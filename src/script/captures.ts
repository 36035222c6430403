import type { SyntaxNode } from "unbash";
import { type Argument, type ExpansionScope, expandWord } from "./words.ts";

const CAPTURE_LIMIT = 4;

/** The first `count` commands of a pipeline. */
interface Pipeline {
  commands: readonly SyntaxNode[];
  count: number;
  scope: ExpansionScope;
}

/**
 * The recent pipelines whose output the script has captured, by `$(…)` or a pipe. They show where unknown arguments
 * may come from, as in `kill $(pgrep vite)`. Their words are expanded only when `take` is called.
 */
export class Captures {
  private recent: Pipeline[] = [];

  /** Calls `walk` for one command of a pipeline, with the commands before it counted as captured. */
  withPipedInput(upstream: Pipeline, walk: () => void): void {
    this.add(upstream);
    walk();
    this.recent = this.recent.filter((each) => each !== upstream);
  }

  noteSubstitution(node: SyntaxNode | undefined, scope: ExpansionScope): void {
    // As in `$(pgrep vite || true)`.
    const first = node?.type === "AndOr" ? node.commands[0] : node;
    const commands = first?.type === "Pipeline" ? first.commands : [first].filter((each) => each !== undefined);
    this.add({ commands, count: commands.length, scope });
  }

  /** Returns the pipelines, each a list of commands and each command a list of words, and forgets them. */
  take(): Argument[][][] {
    return this.recent
      .splice(0)
      .map(({ commands, count, scope }) => commands.slice(0, count).map((node) => wordsOf(node, scope)));
  }

  private add(pipeline: Pipeline): void {
    this.recent = [...this.recent.slice(-CAPTURE_LIMIT), pipeline];
  }
}

function wordsOf(node: SyntaxNode, scope: ExpansionScope): Argument[] {
  if (node.type !== "Command" || node.name === undefined) return [null];
  const words = [node.name, ...node.args].flatMap((each) => (each.type === "Word" ? expandWord(each, scope) : null));
  return words.slice(words[0] === "sudo" ? 1 : 0);
}
