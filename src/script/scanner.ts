export class Unparsable extends Error {}

export interface Word {
  raw: string;
  /** The word without its quoting, or null when the shell would expand it. A leading `~` is left in. */
  literal: string | null;
  /** Whether expanding it runs a command. */
  runsCommand: boolean;
}

interface Heredoc {
  delimiter: string;
  stripsTabs: boolean;
  joinsLines: boolean;
}

const BLANKS = /(?:[ \t]|\\\n)*(?:#[^\n]*)?/y;
const PLAIN = /[^ \t\n;&|<>()'"\\$`*?[{]+/y;
const PLAIN_QUOTED = /[^"\\$`]+/y;
const WORD_END = " \t\n;&|<>)";

/** Reads the words of a shell script: quotes, substitutions, comments and here-documents. */
export abstract class Scanner {
  protected position = 0;
  private heredocs: Heredoc[] = [];
  private substitutions = 0;

  constructor(protected readonly text: string) {}

  /** Called just after `$(`, to read up to and including its `)`. */
  protected abstract skipSubstitutedCommands(): void;

  protected get next(): string | undefined {
    return this.text[this.position];
  }

  protected peek(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.position;
    return pattern.exec(this.text)?.[0];
  }

  protected take(pattern: RegExp): string | undefined {
    const found = this.peek(pattern);
    this.position += found?.length ?? 0;
    return found;
  }

  protected skipBlanks(): void {
    this.take(BLANKS);
  }

  protected skipLineBreaks(): void {
    for (this.skipBlanks(); this.next === "\n"; this.skipBlanks()) {
      this.position++;
      for (const heredoc of this.heredocs.splice(0)) this.skipHeredoc(heredoc);
    }
  }

  protected expectHeredoc({ raw }: Word, stripsTabs: boolean): void {
    const unquote = (_: string, escaped?: string, single?: string, double?: string): string =>
      escaped ?? single ?? double?.replace(/\\([$`"\\])/g, "$1") ?? "";
    const delimiter = raw.replace(/\\(.)|\$?'([^']*)'|"((?:[^"\\]|\\.)*)"/gs, unquote);
    this.heredocs.push({ delimiter, stripsTabs, joinsLines: delimiter === raw });
  }

  private skipHeredoc({ delimiter, stripsTabs, joinsLines }: Heredoc): void {
    while (this.position < this.text.length) {
      const line = this.take(joinsLines ? /(?:[^\\\n]+|\\[\s\S]?)*/y : /[^\n]*/y) ?? "";
      if (this.next === "\n") this.position++;
      const joined = line.replaceAll("\\\n", "");
      if ((stripsTabs ? joined.replace(/^\t+/, "") : joined) === delimiter) return;
    }
  }

  protected readWord(): Word {
    const start = this.position;
    const substitutionsBefore = this.substitutions;
    let literal: string | null = "";
    for (;;) {
      const part = this.readWordPart(this.position === start);
      if (part === undefined) break;
      literal = literal === null || part === null ? null : literal + part;
    }
    if (this.position === start) throw new Unparsable();
    return {
      raw: this.text.slice(start, this.position),
      literal,
      runsCommand: this.substitutions > substitutionsBefore,
    };
  }

  /** The part's text, null for an expansion, or undefined at the word's end. */
  private readWordPart(isFirst: boolean): string | null | undefined {
    const plain = this.take(PLAIN);
    if (plain !== undefined) return plain;
    if (this.take(/[<>]\(/y)) return this.skipSubstitution();
    const character = this.next;
    if (character === undefined || WORD_END.includes(character)) return undefined;
    // Inside a word, parentheses are an array, an extended glob or a zsh qualifier, unless they define a function.
    if (character === "(" && (isFirst || (this.peek(/\([ \t]*\)/y) && this.text[this.position - 1] !== "=")))
      return undefined;
    this.position++;
    if (character === "(") return this.text[this.position - 2] === "=" ? this.skipArray() : this.skipUntil(")", "(");
    return "*?[{".includes(character) ? null : this.readQuoting(character);
  }

  private readQuoting(character: string): string | null {
    switch (character) {
      case "\\": {
        const escaped = this.text[this.position++];
        if (escaped === undefined) throw new Unparsable();
        return escaped === "\n" ? "" : escaped;
      }
      case "'":
        return this.require(/[^']*'/y).slice(0, -1);
      case '"':
        return this.readDoubleQuoted();
      case "`":
        this.substitutions++;
        this.require(/(?:[^`\\]|\\[\s\S])*`/y);
        return null;
      case "$":
        if (this.next !== "'") return this.skipExpansion();
        this.require(/'(?:[^'\\]|\\[\s\S])*'/y);
        return null;
      default:
        return character;
    }
  }

  private readDoubleQuoted(): string | null {
    let literal: string | null = "";
    for (;;) {
      let part: string | null | undefined = this.take(PLAIN_QUOTED);
      if (part === undefined) {
        const character = this.require(/[\s\S]/y);
        if (character === '"') return literal;
        if (character === "$") part = this.skipExpansion();
        else part = character === "\\" && !this.peek(/[$`"\\\n]/y) ? character : this.readQuoting(character);
      }
      literal = literal === null || part === null ? null : literal + part;
    }
  }

  private skipExpansion(): null {
    if (this.take(/\{/y)) return this.skipUntil("}");
    if (this.take(/\$/y) || !this.take(/\(/y)) return null;
    if (this.next !== "(") return this.skipSubstitution();
    this.substitutions++;
    return this.skipUntil(")", "(");
  }

  private skipSubstitution(): null {
    const outerHeredocs = this.heredocs;
    this.heredocs = [];
    this.substitutions++;
    this.skipSubstitutedCommands();
    this.heredocs = [...outerHeredocs, ...this.heredocs];
    return null;
  }

  private skipArray(): null {
    for (this.skipLineBreaks(); !this.take(/\)/y); this.skipLineBreaks()) this.readWord();
    return null;
  }

  /** Reads past `close`, minding quotes, and pairs of `open` and `close`. */
  protected skipUntil(close: string, open?: string): null {
    for (let depth = 1; depth > 0; ) {
      const character = this.require(/[\s\S]/y);
      if (character === close) depth--;
      else if (character === open) depth++;
      else this.readQuoting(character);
    }
    return null;
  }

  protected require(pattern: RegExp): string {
    const found = this.take(pattern);
    if (found === undefined) throw new Unparsable();
    return found;
  }
}
