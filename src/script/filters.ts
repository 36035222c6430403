import { type CommandArgument, type For, forEachChild, type SyntaxNode, type Word } from "unbash";
import { arrayUsesIn, type ExpansionScope } from "./words.ts";

// Finds where a script takes only some of the paths in a pattern or array. The walk (walk.ts) does not know which.

/** On the match itself, these tests spare so little that the loop counts as taking every match. */
const EXISTENCE_TESTS = ["-e", "-d"];

/** As in `for f in .* *; do [ "$f" = .git ] && continue; rm -r "$f"; done`. */
export function filtersMatches({ name, wordlist, body }: For): boolean {
  if (wordlist?.some(hasNarrowingQualifier)) return true;
  if (!wordlist?.some(({ text }) => /[*?[]|\$\w/.test(text))) return false;
  const nodes = descendantsOf(body);
  const variables = new Set([name.value, ...nodes.flatMap((node) => (node.type === "Assignment" ? node.name : []))]);
  const readsVariable = (word: string): boolean =>
    Array.from(word.matchAll(/\$\{?(\w+)/g)).some(([, variable = ""]) => variables.has(variable));
  const isFilter = (word: string, at: number, words: string[]): boolean =>
    readsVariable(word) && (word.includes("/") || !EXISTENCE_TESTS.includes(words[at - 1] ?? ""));
  return nodes.some((node) => testedWords(node).some(isFilter));
}

/** Whether the shell may make fewer words of an argument than the walk does. */
export function mayBeNarrower(word: CommandArgument, scope: ExpansionScope): boolean {
  return (
    word.type === "Word" && (hasNarrowingQualifier(word) || arrayUsesIn(word, scope).some(({ isWhole }) => !isWhole))
  );
}

/** As zsh's `*(.L0)`, which matches the empty files. `N`, `D` and `/` leave the folders in. */
function hasNarrowingQualifier({ parts }: Word): boolean {
  const last = parts?.at(-1);
  return last?.type === "ExtendedGlob" && last.operator === "*" && /[^ND/]/.test(last.pattern);
}

/** The words of a test, or the word that a `case` compares. None for any other node. */
function testedWords(node: SyntaxNode): string[] {
  if (node.type === "Case") return [node.word.text];
  if (node.type === "TestUnary") return [node.operator, node.operand.text];
  if (node.type === "TestBinary") return [node.left.text, node.right.text];
  const isTest = node.type === "Command" && ["[", "test"].includes(node.name?.value ?? "");
  return isTest ? node.args.map(({ text }) => text) : [];
}

function descendantsOf(node: SyntaxNode, found: SyntaxNode[] = []): SyntaxNode[] {
  found.push(node);
  forEachChild(node, (child) => descendantsOf(child, found));
  return found;
}
