import { homeDirectory, PATH_LIMIT } from "../system/paths.ts";
import { toBytes, toText } from "../system/text.ts";
import { pathFrom } from "./invocation.ts";

// What looks like a path in a program's arguments or input, whatever the language. All strings here hold bytes.

export interface TextAt {
  text: string;
  directory: string | null;
}

const MENTION_LIMIT = 2000;
const TOKEN = /[^\s'"`<>|;&(){}[\]=,:\\*?]+/g;
/** A name with a space in it can only be told by its quotes. */
const QUOTED = [/'([^'\n]{1,300})'/g, /"([^"\n]{1,300})"/g];
/** A bare word such as `test` is far more often a subcommand, unless it is spelled like `Makefile`. */
const PATH_LIKE = /\/|\.\w+$|^\.\.?$|^~$|^(?:[A-Z]\w*file|[A-Z]{6,})$/;
const FROM_HOME = /^(~|\$HOME)(?=\/|$)/;

/** `start` stands in for an unknown directory. Absolute names come first, so that the limit cuts the others. */
export function mentionedPaths(texts: TextAt[], start: string): string[] {
  const absolute = new Set<string>();
  const relative = new Set<string>();
  const home = toBytes(homeDirectory());
  for (const { text, directory } of texts) {
    for (const word of candidatesIn(text)) {
      if (!PATH_LIKE.test(word) || word.startsWith("//")) continue;
      const name = word.replace(FROM_HOME, () => home).replace(/^\$PWD\//, "./");
      const found = name.startsWith("/") ? absolute : relative;
      if (found.size >= MENTION_LIMIT || /^[-$]/.test(name)) continue;
      const path = pathFrom(directory ?? start, name);
      if (path !== null && path !== "/") found.add(path);
    }
  }
  return [...new Set([...absolute, ...relative])].slice(0, MENTION_LIMIT).map(toText);
}

function candidatesIn(text: string): string[] {
  const isOneName = text.length <= PATH_LIMIT && !/[\n'"=;]|:\/\//.test(text);
  const quoted = QUOTED.flatMap((pattern) => [...text.matchAll(pattern)].map(([, inner = ""]) => inner));
  // Drops the `-I` of `-I/usr/include`, and tokens such as a lone dot, which in code is an operator.
  const tokens = (text.match(TOKEN) ?? [])
    .map((token) => token.replace(/^-\w(?=\/)/, ""))
    .filter((token) => /\w/.test(token));
  return [
    ...(isOneName ? [text] : []),
    ...quoted.filter((each) => /^[^()]* [^()]*$/.test(each) && !each.includes("://")),
    ...tokens,
  ];
}
