// fish's part in the rewriting as bash (as-bash.ts).

const TOKEN = /\\.|(?<!\S)#[^\n]*|(['"])(?:\\.|(?!\1)[^\\])*\1?/gs;
const ASSIGNMENT = /^(?:set +(?<options>(?:-[aglx]+ +)*)(?<name>\w+)|for +(?<loopName>\w+) +in) +(?<value>.*)/s;
const ONE_WORD = /^(?:[^\s'"*?{]|'[^']*'|"[^"]*")+$/;

/** In fish, a backslash escapes a quote or a backslash also between single quotes. */
export function respellFish(text: string): string {
  const withBashQuotes = (token: string): string =>
    token.startsWith("'") ? token.replace(/\\(['\\])/g, "'\\$1'") : token;
  return text.replace(TOKEN, withBashQuotes).replace(/\{\$(\w+)\}/g, "${$1}");
}

export function fromFish(command: string): string {
  const { options, loopName, name = loopName, value = "" } = ASSIGNMENT.exec(command)?.groups ?? {};
  if (name === undefined) return command;
  if (options?.includes("a")) return `${name}=($${name} ${value})`;
  return loopName === undefined && ONE_WORD.test(value) ? `${name}=${value}` : `${name}=(${value})`;
}
