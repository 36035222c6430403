import type { Argv } from "yargs";
import { callerDirectory } from "../session/directory.ts";
import { CdshError, EXIT } from "../system/errors.ts";

// Works around the places where yargs would change or misread an argument.

/** A prefix that hides a word's meaning from yargs. No real argument holds a NUL. */
const ESCAPE = "\0";

export const PARSING = {
  "parse-numbers": false,
  "parse-positional-numbers": false,
  "greedy-arrays": false,
  "dot-notation": false,
  "populate--": true,
} as const;

export async function loadYargs(): Promise<Argv> {
  // yargs would search for a package.json from the process directory, which may have been deleted. Finding none
  // builds an assertion error, which opens process.stderr and so makes a shared pipe non-blocking.
  process.cwd = () => "/dev/null/nowhere";
  const { default: yargs } = await import("yargs");
  process.cwd = callerDirectory;
  const parser = yargs().parserConfiguration(PARSING);
  return parser.middleware(
    [
      unescapeOptions,
      (options) => refuseNegatedOptions(options, parser),
      (options) => useLastValue(options, parser),
      () => refuseSwitchValues(parser),
    ],
    true,
  );
}

/** Escapes the words that yargs would interpret or strip of quotes, since each can be a directory's name or an id. */
export function escapeArguments(args: string[]): string[] {
  return args.map((word, index) =>
    index > 0 && /^(-|help|true|false|["'].*)$/s.test(word)
      ? ESCAPE + word
      : word.replace(/^(--[\w-]+=)(?=["'])/, `$1${ESCAPE}`),
  );
}

/** As `escapeArguments`, with the words after `--` made ordinary operands, which yargs would not check or hand over. */
export function withPlainOperands(args: string[]): string[] {
  const leading = beforeDoubleDash(args);
  return [...escapeArguments(leading), ...args.slice(leading.length + 1).map((word) => ESCAPE + word)];
}

export function beforeDoubleDash(args: string[]): string[] {
  return args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
}

function unescapeOptions(options: Record<string, unknown>): void {
  const unescaped = (value: unknown): unknown => (typeof value === "string" ? value.replace(ESCAPE, "") : value);
  for (const [name, value] of Object.entries(options)) {
    if (name !== "_") options[name] = Array.isArray(value) ? value.map(unescaped) : unescaped(value);
  }
}

/** yargs reads any value of a switch but `true` as false, so `--dry-run=1` would do the real thing. */
function refuseSwitchValues(parser: Argv): void {
  const { boolean } = optionNames(parser);
  const normalized = (name: string): string => name.replaceAll("-", "").toLowerCase();
  for (const word of beforeDoubleDash(process.argv.slice(2))) {
    const [, option = "", value = "true"] = /^(--[\w-]+)=(.*)/s.exec(word) ?? [];
    if (value !== "true" && value !== "false" && boolean.map(normalized).includes(normalized(option)))
      throw new CdshError(`${option} takes no value.\nWrite ${option} alone, or leave it out.`, EXIT.usage);
  }
}

/** yargs reads `--no-NAME` as false, also for an option that takes text. */
function refuseNegatedOptions(options: Record<string, unknown>, parser: Argv): void {
  const negated = optionNames(parser).string.find((name) => [options[name]].flat().includes(false));
  if (negated) throw new CdshError(`there is no option --no-${negated}.\n--${negated} takes a value.`, EXIT.usage);
}

function optionNames(parser: Argv): Record<"boolean" | "string" | "array", string[]> {
  return (parser as unknown as { getOptions(): ReturnType<typeof optionNames> }).getOptions();
}

/** yargs makes a list of any option that is given twice. */
function useLastValue(options: Record<string, unknown>, parser: Argv): void {
  const { string, array } = optionNames(parser);
  for (const name of string) {
    const value = options[name];
    if (Array.isArray(value) && !array.includes(name)) options[name] = value.at(-1);
  }
}

/** The completion script of yargs uses `mapfile`, which the bash of macOS lacks. */
export function forAnyBash(script: string): string {
  const lineByLine = '$1=(); while IFS= read -r cdsh_line; do $1+=("$$cdsh_line"); done';
  return script.replace(/mapfile -t (\w+)/g, lineByLine);
}
