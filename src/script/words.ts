import type { ExtendedGlobPart, Word, WordPart } from "unbash";
import { exists, type GlobScope, globMatches } from "./globs.ts";

// Words are expanded as the shell would, as far as that needs nothing to be run. All strings here hold bytes.

/** Null is a word, or any number of them, that only the running shell can know. */
export type Argument = string | null;

export interface ShellArray {
  elements: Argument[];
  /** It stands for one of its elements at a time, as a loop's variable does. */
  isOneOf: boolean;
  /** Its value if every conditional assignment has run. The walk takes this where it can follow only one. */
  assumed: Argument;
}

export interface ExpansionScope extends GlobScope {
  /** Null when its value is not known. */
  variable(name: string): string | null;
  /** Undefined unless the script has made it an array. */
  arrayNamed(name: string): ShellArray | undefined;
  /** A scope in which the variable holds this one value. */
  withVariable(name: string, value: Argument): ExpansionScope;
  /** `$1` and on. */
  parameters: Argument[];
}

/** A word after expansion, before globbing. `pattern` is `text` for `Bun.Glob`, with the quoted parts escaped. */
interface Field {
  text: string;
  pattern: string;
  isGlob: boolean;
  /** The shell may make other words of it. */
  isDoubtful?: boolean;
}

interface ArrayUse extends Omit<ShellArray, "assumed"> {
  name: string;
  /** The word is `"${NAME[@]}"`, which gives exactly the elements in every shell. */
  isWhole: boolean;
}

/** An assignment's value is expanded as if it were in quotes. */
type WordUse = "argument" | "value";

/** `$NAME` or `${NAME}`, perhaps with a subscript or a default. zsh's `:a`, `:A` and `:P` name the same file. */
const VARIABLE =
  /^\$(?:(?<bare>\w+)|\{(?<name>\w+)(?:\[(?<subscript>[@*]|[$-]?\w+)\](?::\d+){0,2})?(?::[aAP]|:?\?[^}]*|:-(?<fallback>[\w./-]*))?\})$/;
/** What one element of an array costs of the walk's budget, beyond the word's length. */
const ELEMENT_COST = 50;
export const FIELD_LIMIT = 10_000;
/** Assignments can double a value over and over. */
export const VALUE_LIMIT: number = 1 << 17;

export function expandWord(word: Word, scope: ExpansionScope): Argument[] {
  if (/^"?\$(@|\{@\})"?$/.test(word.text)) return scope.parameters;
  return expandForEachElement(word, scope, expandScalars) ?? expandScalars(word, scope);
}

/** Expands a word once for each choice of elements from the arrays that it uses. Null if it uses no array. */
export function expandForEachElement(
  word: Word,
  scope: ExpansionScope,
  expand: (word: Word, scope: ExpansionScope) => Argument | Argument[],
): Argument[] | null {
  const uses = arrayUsesIn(word, scope);
  if (uses.length === 0) return null;
  let scopes = [scope];
  for (const { name, elements } of uses) {
    if (!scope.spend(scopes.length * elements.length * (word.text.length + ELEMENT_COST))) return [null];
    scopes = scopes.flatMap((each) => elements.map((element) => each.withVariable(name, element)));
  }
  // To zsh, the brackets in `$NAME[1]` are no pattern.
  const parts = word.parts?.filter(
    ({ text }, at, all) => !text.startsWith("[") || !uses.some(({ name }) => all[at - 1]?.text === `$${name}`),
  );
  const words = scopes.flatMap((each) => expand({ ...word, value: word.value, parts }, each));
  // In bash, text around `${NAME[@]}` joins only the first and the last element.
  return uses[0]?.isWhole || !/\[[@*]\]/.test(word.text) ? words : [...words, null];
}

/** The arrays that a word uses, each once. The shells differ on which elements count, so `elements` covers them all. */
export function arrayUsesIn({ text, parts = [] }: Word, scope: ExpansionScope): ArrayUse[] {
  const uses = new Map<string, ArrayUse>();
  for (const part of parts.flatMap((each) => (each.type === "DoubleQuoted" ? [...each.parts] : [each]))) {
    const { bare, name = bare ?? "", subscript } = VARIABLE.exec(part.text)?.groups ?? {};
    const array = scope.arrayNamed(name) ?? (subscript ? { elements: [null], isOneOf: false } : undefined);
    if (array === undefined || uses.has(name)) continue;
    const elements = elementsAt(array.elements, subscript, scope);
    const isOneOf = array.isOneOf || /\w/.test(subscript ?? "");
    uses.set(name, { name, elements, isOneOf, isWhole: text === `"\${${name}[@]}"` });
  }
  return [...uses.values()];
}

/** The elements that a subscript may mean: bash counts them from 0, and zsh from 1. */
function elementsAt(array: Argument[], subscript: string | undefined, scope: ExpansionScope): Argument[] {
  const index = subscript?.startsWith("$") ? scope.variable(subscript.slice(1)) : subscript;
  // What fills an empty array may be out of the walk's sight, as for a trap.
  if (array.length === 0) return [null];
  if (!/^\d+$/.test(index ?? "") || array.length === 1 || array.includes(null)) return array;
  return array.slice(Math.min(Math.max(Number(index) - 1, 0), array.length - 1), Number(index) + 1);
}

function expandScalars(word: Word, scope: ExpansionScope): Argument[] {
  const [only, more] = word.parts ?? [];
  const isLoneExpansion = only && !more && only.text.startsWith("$") && only.type !== "AnsiCQuoted";
  const value = isLoneExpansion ? substituted(only, scope) : null;
  const fields =
    value === null
      ? fieldsOf(word, scope, "argument")
      : value
          .split(/[ \t\n]+/)
          .filter(Boolean)
          .map(unquoted);
  // zsh does not split a variable, which matters where the whole of it names a file.
  const path = value?.includes(" ") ? (value.startsWith("/") ? value : `${scope.directory}/${value}`) : null;
  const unsplit = path !== null && exists(path) ? [value] : [];
  return [...unsplit, ...(fields?.flatMap((field) => wordsOf(field, scope)) ?? [null])];
}

/** A pattern gives the files that it matches now, or else its own text. */
function wordsOf({ text, pattern, isGlob, isDoubtful }: Field, scope: ExpansionScope): Argument[] {
  if (!isGlob) return isDoubtful ? [text, null] : [text];
  const matches = globMatches(pattern, scope);
  // Whether `**` descends depends on the shell and its options.
  if (matches === null || isDoubtful || pattern.includes("**")) return [...(matches ?? []), null];
  return matches.length > 0 ? matches : [text];
}

/** The name, for a word that is nothing but `$NAME` or `${NAME}`, perhaps in quotes. */
export function loneVariable({ text }: Word): string | null {
  const [, , bare, braced] = /^("?)\$(?:(\w+)|\{(\w+)(?::\?)?\})\1$/.exec(text) ?? [];
  return bare ?? braced ?? null;
}

/** Whether the word is the output of one `mktemp` that makes its file. With `-u` it only prints a name. */
export function isTemporaryPath({ parts }: Word): boolean {
  const [outer, second] = parts ?? [];
  const [part, more = second] = outer?.type === "DoubleQuoted" ? outer.parts : [outer];
  const [statement, next] = part?.type === "CommandExpansion" && !more ? (part.script?.commands ?? []) : [];
  const command = next ? undefined : statement?.command;
  if (command?.type !== "Command" || command.name?.value !== "mktemp") return false;
  return !command.args.some(({ text }) => /^-\w*u|^--dr/.test(text));
}

/** An assignment's value, which is neither split nor matched against files. */
export function expandValue(word: Word, scope: ExpansionScope): Argument {
  const [field, more] = fieldsOf(word, scope, "value") ?? [];
  return field && !more && field.text.length <= VALUE_LIMIT ? field.text : null;
}

function fieldsOf(word: Word, scope: ExpansionScope, use: WordUse): Field[] | null {
  // Braces are expanded first, so `$V{1,2}` names the variables `V1` and `V2`.
  if (use === "argument" && /\$\w+\{/.test(word.text)) return null;
  let fields = [quoted(word.parts ? "" : word.value)];
  for (const part of word.parts ?? []) {
    const choices = choicesFor(part, scope, use);
    if (choices === null || fields.length * choices.length > FIELD_LIMIT) return null;
    if (fields.length * choices.length > 1 && !scope.spend(fields.length * choices.length)) return null;
    fields = fields.flatMap((field) => choices.map((choice) => joined(field, choice)));
    if ((fields[0]?.text.length ?? 0) > VALUE_LIMIT) return null;
  }
  if (!word.text.startsWith("~")) return fields;
  const home = /^~(\/|$)/.test(word.text) ? scope.variable("HOME") : null;
  const withoutTilde = (field: Field): Field => ({
    ...field,
    text: field.text.slice(1),
    pattern: field.pattern.slice(1),
  });
  return home === null ? null : fields.map((field) => joined(quoted(home), withoutTilde(field)));
}

function choicesFor(part: WordPart, scope: ExpansionScope, use: WordUse): Field[] | null {
  const isQuoted = use === "value";
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
      return [quoted(part.value)];
    case "AnsiCQuoted": {
      // The parser decodes numbered characters as text, and not as bytes.
      if (!/\\[xuU0-7]/.test(part.text)) return [quoted(part.value)];
      if (/\\(?!x[\da-f]{2})/i.test(part.text)) return null;
      return [
        quoted(part.text.slice(2, -1).replace(/\\x(..)/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)))),
      ];
    }
    case "Glob":
      return part.text.includes("[:") ? null : [{ text: part.text, pattern: part.text, isGlob: true }];
    case "ExtendedGlob":
      return extendedGlob(part);
    case "BraceExpansion":
      return isQuoted ? null : (alternatives(part.text)?.map(unquoted) ?? null);
    case "DoubleQuoted": {
      const texts = part.parts.map((inner) => (inner.type === "Literal" ? inner.value : substituted(inner, scope)));
      const length = texts.reduce((sum, text) => sum + (text?.length ?? Number.POSITIVE_INFINITY), 0);
      return length > VALUE_LIMIT ? null : [quoted(texts.join(""))];
    }
    default: {
      const value = substituted(part, scope);
      if (value === null) return null;
      // Only bash splits the value at its spaces.
      if (!isQuoted && /[ \t\n]/.test(value)) return [{ ...quoted(value), isDoubtful: true }];
      return [isQuoted ? quoted(value) : unquoted(value)];
    }
  }
}

function extendedGlob({ text, operator, pattern }: ExtendedGlobPart): Field[] | null {
  const field = { text, isGlob: true, isDoubtful: true };
  // To zsh, `*(N)` is `*` with a qualifier. `D` adds the hidden files, and a few others rewrite the matches.
  if (operator === "*" && !pattern.includes("|"))
    return [{ ...field, pattern: pattern.includes("D") ? "{.,}*" : "*", isDoubtful: /[:+eP]/.test(pattern) }];
  if (/[(){},'"$`\\/]/.test(pattern)) return null;
  const anyOf = `{${pattern.replaceAll("|", ",")}}`;
  if (operator === "@") return [{ ...field, pattern: anyOf }];
  return operator === "!" ? [{ ...field, pattern: `!${anyOf}` }] : null;
}

function substituted({ text }: WordPart, scope: ExpansionScope): string | null {
  if (text === "$(pwd)" || text === "`pwd`") return scope.directory;
  const { bare, name = bare, fallback } = VARIABLE.exec(text)?.groups ?? {};
  if (name === undefined) return null;
  const value = /^\d+$/.test(name) ? parameter(Number(name), scope) : scope.variable(name);
  return value === "" ? (fallback ?? "") : value;
}

function parameter(position: number, { parameters }: ExpansionScope): Argument {
  return parameters.slice(0, position).includes(null) ? null : (parameters[position - 1] ?? null);
}

/** The words of `{a,b}` or `{1..3}`. */
function alternatives(text: string): string[] | null {
  const [, from, to] = (/^\{(0|[1-9]\d{0,3})\.\.([1-9]\d{0,3})\}$/.exec(text) ?? []).map(Number);
  if (from !== undefined && to !== undefined && from <= to)
    return Array.from({ length: to - from + 1 }, (_, step) => String(from + step));
  return /^\{[^{}'"$`\\]*\}$/.test(text) && text.includes(",") ? text.slice(1, -1).split(",") : null;
}

function quoted(text: string): Field {
  return { text, pattern: text.replace(/[*?[\]{}!\\]/g, "\\$&"), isGlob: false };
}

function unquoted(text: string): Field {
  return { text, pattern: text.replace(/^!|[{}\\]/g, "\\$&"), isGlob: /[*?[]/.test(text) };
}

function joined(first: Field, second: Field): Field {
  return {
    text: first.text + second.text,
    pattern: first.pattern + second.pattern,
    isGlob: first.isGlob || second.isGlob,
    isDoubtful: first.isDoubtful || second.isDoubtful,
  };
}
