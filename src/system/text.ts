// Controls, line separators and the marks that reorder text on screen.
const UNPRINTABLE = /[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;

/** Text that stays on one line and cannot drive a terminal. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => {
    const code = character.charCodeAt(0).toString(16);
    if (character === "\n") return "\\n";
    return character > "\x7f" ? `\\u${code.padStart(4, "0")}` : `\\x${code.padStart(2, "0")}`;
  });
}

/** A command in backticks, doubled as in Markdown if it holds one. The debug log hides the arguments of either form. */
export function quotedCommand(command: string): string {
  return command.includes("`") ? `\`\` ${printable(command)} \`\`` : `\`${printable(command)}\``;
}

/** Quotes text as one word for any POSIX shell. */
export function shellQuote(text: string): string {
  return /^[\w/.,:@%+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** Quotes text as one word on one line, for a command that a message suggests. */
export function suggestedWord(text: string): string {
  return printable(text) === text ? shellQuote(text) : `$'${printable(text.replace(/['\\]/g, "\\$&"))}'`;
}

/** Bytes held as a string, one character each, so that what is not UTF-8 passes through as it came. */
export type ByteString = string & { readonly encoding: "latin1" };

export function toBytes(text: string | Buffer): ByteString {
  return (typeof text === "string" ? Buffer.from(text) : text).toString("latin1") as ByteString;
}

export function toText(bytes: string): string {
  return Buffer.from(bytes, "latin1").toString();
}

/** A count with its noun, such as "1 file" or "2 files". */
export function counted(count: number, thing: string): string {
  if (count === 1) return `1 ${thing}`;
  return `${count} ${thing}${thing.endsWith("s") ? "es" : "s"}`;
}
