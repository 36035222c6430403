import { isJoinableList } from "../script/tokens.ts";
import { type ByteString, shellQuote, toBytes } from "../system/text.ts";

// Pieces of shell code that leave no trace in the command that they are added to.

export function byteWord(text: string, quote: (text: string) => string = shellQuote): ByteString {
  return toBytes(quote(text));
}

/** Runs `words`, and then sets `$_` back. */
export function preservingLastArgument(words: string): string {
  return `__cdsh_last=\${_-}; ${words}; : "$__cdsh_last"`;
}

/** `words` must succeed. After a `;`, bash would no longer replace itself with the last command of `a && b`. */
export function prefixed(words: string, script: string): string {
  return `${words}${isJoinableList(script) ? " && " : "; "}${script}`;
}
