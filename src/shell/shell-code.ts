import { isJoinableList } from "../script/tokens.ts";
import { type ByteString, shellQuote, toBytes } from "../system/text.ts";

// Pieces of shell code that leave no trace in the command that they are added to.

/** Quotes a text as one shell word, in bytes. */
export function byteWord(text: string, quote: (text: string) => string = shellQuote): ByteString {
  return toBytes(quote(text));
}

/** Runs `code`, and then sets `$_` back. */
export function preservingLastArgument(code: string): string {
  return `__cdsh_last=\${_-}; ${code}; : "$__cdsh_last"`;
}

/** Puts `code`, which must succeed, before a script. After a `;`, bash would not `exec` the `b` of `a && b`. */
export function prefixed(code: string, script: string): string {
  return `${code}${isJoinableList(script) ? " && " : "; "}${script}`;
}
