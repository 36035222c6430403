import { shellQuote, suggestedWord, toBytes } from "../system/text.ts";

// For the words that cdsh puts into a script, which holds one character a byte.

export function byteWord(text: string, quote: (text: string) => string = shellQuote): string {
  return toBytes(quote(text));
}

/** `words` must succeed. After a `;`, bash would no longer replace itself with the last command of `a && b`. */
export function prefixed(words: string, script: string): string {
  const canJoin = /^\s*[\w./"'${]/.test(script) && /&&|\|\|/.test(script) && !/(?<![&<>|])&(?![&>])/.test(script);
  return `${words}${canJoin ? " && " : "; "}${script}`;
}

/** A `cd` that no function of the user's can take over. */
export function plainCd(shell: string, directory: string): string {
  const isPlainSh = !/^(ba|z)sh/.test(shell);
  return `${isPlainSh ? "command" : "builtin"} cd ${byteWord(directory, isPlainSh ? shellQuote : suggestedWord)}`;
}
