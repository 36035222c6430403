import { lstatSync, readdirSync } from "node:fs";
import type { Word, WordPart } from "unbash";
import { attempt } from "../system/errors.ts";
import { toText } from "../system/text.ts";

// Words are expanded as the shell would, as far as that needs nothing to be run. All strings here hold bytes.

/** Null is a word, or any number of them, that only the running shell can know. */
export type Argument = string | null;

export interface ExpansionScope {
  directory: string | null;
  /** Null when its value is not known. */
  variable(name: string): string | null;
  /** `$1` and on. */
  parameters: Argument[];
  matchesDotFiles: boolean;
  /** Counts work that the text's length does not bound. False once there has been too much. */
  spend(steps: number): boolean;
}

/** A word after expansion, before globbing. `pattern` is `text` for `Bun.Glob`, with the quoted parts escaped. */
interface Field {
  text: string;
  pattern: string;
  isGlob: boolean;
}

/** An assignment's value is expanded as if it were in quotes. */
type WordUse = "argument" | "value";

const FIELD_LIMIT = 10_000;
/** Assignments can double a value over and over. */
const VALUE_LIMIT = 1 << 17;

export function expandWord(word: Word, scope: ExpansionScope): Argument[] {
  if (/^"?\$(@|\{@\})"?$/.test(word.text)) return scope.parameters;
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
  const unsplit = path !== null && exists(Buffer.from(path, "latin1")) ? [value] : [];
  return [
    ...unsplit,
    ...(fields?.flatMap((field) => (field.isGlob ? globMatches(field, scope) : field.text)) ?? [null]),
  ];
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
  const withoutTilde = ({ text, pattern, isGlob }: Field): Field => ({
    text: text.slice(1),
    pattern: pattern.slice(1),
    isGlob,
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
    case "BraceExpansion":
      return isQuoted ? null : (alternatives(part.text)?.map(unquoted) ?? null);
    case "DoubleQuoted": {
      const texts = part.parts.map((inner) => (inner.type === "Literal" ? inner.value : substituted(inner, scope)));
      const length = texts.reduce((sum, text) => sum + (text?.length ?? Number.POSITIVE_INFINITY), 0);
      return length > VALUE_LIMIT ? null : [quoted(texts.join(""))];
    }
    default: {
      const value = substituted(part, scope);
      if (value === null || (!isQuoted && /[ \t\n]/.test(value))) return null;
      return [isQuoted ? quoted(value) : unquoted(value)];
    }
  }
}

function substituted({ text }: WordPart, scope: ExpansionScope): string | null {
  if (text === "$(pwd)" || text === "`pwd`") return scope.directory;
  const [, bare, braced, fallback] = /^\$(?:(\w+)|\{(\w+)(?::?\?[^}]*|:-([\w./-]*))?\})$/.exec(text) ?? [];
  const name = bare ?? braced;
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

/** The files that a pattern matches now, or else its own text. */
function globMatches({ text, pattern }: Field, scope: ExpansionScope): Argument[] {
  // Whether `**` descends depends on the shell and its options.
  if (pattern.includes("**") || (scope.directory === null && !text.startsWith("/"))) return [null];
  const base = text.startsWith("/") ? "" : `${scope.directory}/`;
  const onDisk = (path: string): Buffer => Buffer.from(base + path, "latin1");
  const segments = pattern.split("/");
  let paths = [""];
  for (const [index, segment] of segments.entries()) {
    const slash = index < segments.length - 1 ? "/" : "";
    const glob = /[*?[]/.test(segment.replace(/\\./gs, "")) ? new Bun.Glob(toText(segment)) : null;
    const isShown = (name: string): boolean =>
      scope.matchesDotFiles || segment.startsWith(".") || !name.startsWith(".");
    const found: string[] = [];
    for (const path of paths) {
      const names = glob ? listing(onDisk(path)) : [segment.replace(/\\(.)/gs, "$1")];
      if (!scope.spend(names.length)) return [null];
      for (const name of names)
        if (!glob || (isShown(name) && glob.match(toText(name)))) found.push(path + name + slash);
    }
    paths = found;
  }
  const existing = paths.filter((path) => exists(onDisk(path)));
  return existing.length > 0 ? existing.sort() : [text];
}

function listing(folder: Buffer): string[] {
  return attempt(() => readdirSync(folder, "latin1")) ?? [];
}

function exists(path: Buffer): boolean {
  return Boolean(attempt(() => lstatSync(path, { throwIfNoEntry: false })));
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
  };
}
