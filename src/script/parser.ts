import { Scanner, Unparsable, type Word } from "./scanner.ts";

export interface SimpleCommand {
  start: number;
  end: number;
  /** The name and arguments, without leading assignments or redirections. */
  words: Word[];
  /** Whether it runs a substitution or opens a file. */
  hasSideEffects: boolean;
  /** In a subshell, pipeline, substitution or background job, where a `cd` cannot reach the top-level shell. */
  inSubshell: boolean;
  /** Nothing runs after it when it succeeds. */
  isClosing: boolean;
}

/** The simple commands of a script in order of their end, or null when it is not understood. */
export function parseCommands(script: string): SimpleCommand[] | null {
  try {
    return new Parser(script).parse();
  } catch (error) {
    if (error instanceof Unparsable || error instanceof RangeError) return null;
    throw error;
  }
}

const RESERVED =
  /(?:if|then|elif|else|fi|while|until|for|select|do|done|case|esac|function|coproc|\[\[|[{}])(?=[ \t\n;&|<>()]|$)/y;
const LIST_ENDS = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];
const REDIRECTION = /(?:\d+|\{\w+\})?(?:<<<|<<-|<<|<>|<&|>&|>>|>\||&>>|&>|[<>](?!\())/y;
const ASSIGNMENT = /^[A-Za-z_]\w*(?:\[.*\])?\+?=/s;

/** Each rule returns its closing commands: those after whose success it runs nothing more. */
class Parser extends Scanner {
  private readonly commands: SimpleCommand[] = [];

  parse(): SimpleCommand[] {
    for (const command of this.list()) command.isClosing = true;
    if (this.next !== undefined) throw new Unparsable();
    return this.commands;
  }

  protected skipSubstitutedCommands(): void {
    const first = this.commands.length;
    this.list();
    this.require(/\)/y);
    this.markSubshell(first);
  }

  private markSubshell(first: number): SimpleCommand[] {
    for (const command of this.commands.slice(first)) command.inSubshell = true;
    return [];
  }

  private list(): SimpleCommand[] {
    let closing: SimpleCommand[] = [];
    for (this.skipLineBreaks(); !this.atListEnd(); this.skipLineBreaks()) {
      const first = this.commands.length;
      closing = this.andOr();
      if (this.take(/&/y)) closing = this.markSubshell(first);
      else if (!this.take(/;(?![;&])/y) && this.next !== "\n") break;
    }
    return closing;
  }

  private atListEnd(): boolean {
    return (
      this.next === undefined || this.peek(/\)|;[;&]/y) !== undefined || LIST_ENDS.includes(this.peek(RESERVED) ?? "")
    );
  }

  private andOr(): SimpleCommand[] {
    let closing = this.pipeline();
    for (let operator = this.take(/&&|\|\|/y); operator; operator = this.take(/&&|\|\|/y)) {
      this.skipLineBreaks();
      if (operator === "&&") closing = [];
      closing.push(...this.pipeline());
    }
    return closing;
  }

  private pipeline(): SimpleCommand[] {
    const first = this.commands.length;
    // `time` is a program in some shells, and `!` makes success go on to `||`: neither closes.
    const hasPrefix = this.take(/(?:(?:!|time(?:[ \t]+-p)?)[ \t]+)+/y) !== undefined;
    let closing = this.command();
    while (this.take(/\|&|\|(?!\|)/y)) {
      this.skipLineBreaks();
      this.command();
      closing = this.markSubshell(first);
    }
    return hasPrefix ? [] : closing;
  }

  private command(): SimpleCommand[] {
    const opener = this.take(RESERVED) ?? this.take(/\(/y);
    if (opener === undefined) return this.simpleCommand();
    const closing = this.compound(opener);
    for (this.skipBlanks(); this.peek(REDIRECTION); this.skipBlanks()) this.redirection();
    return closing;
  }

  private compound(opener: string): SimpleCommand[] {
    switch (opener) {
      case "(":
        if (this.next === "(") this.skipUntil(")", "(");
        else this.skipSubstitutedCommands();
        return [];
      case "{":
        return this.listUntil("}");
      case "if":
        return this.conditional();
      case "case":
        return this.caseArms();
      case "while":
      case "until":
        this.listUntil("do");
        this.listUntil("done");
        return [];
      case "for":
      case "select":
        return this.forLoop();
      case "[[":
        return this.test();
      case "function":
        this.skipBlanks();
        this.readWord();
        return this.functionBody();
      case "coproc": {
        const first = this.commands.length;
        this.take(/[ \t]+(?:\w+[ \t]+(?=[{(]))?/y);
        this.command();
        return this.markSubshell(first);
      }
      default:
        throw new Unparsable();
    }
  }

  private listUntil(end: string): SimpleCommand[] {
    const closing = this.list();
    if (this.take(RESERVED) !== end) throw new Unparsable();
    return closing;
  }

  private conditional(): SimpleCommand[] {
    this.listUntil("then");
    const closing = this.list();
    const keyword = this.take(RESERVED);
    if (keyword === "fi") return closing;
    if (keyword === "elif") return [...closing, ...this.conditional()];
    if (keyword === "else") return [...closing, ...this.listUntil("fi")];
    throw new Unparsable();
  }

  private caseArms(): SimpleCommand[] {
    const closing: SimpleCommand[] = [];
    this.skipBlanks();
    this.readWord();
    this.skipLineBreaks();
    this.require(/in\b/y);
    for (this.skipLineBreaks(); this.peek(RESERVED) !== "esac"; this.skipLineBreaks()) {
      this.take(/\(/y);
      do {
        this.skipBlanks();
        this.readWord();
        this.skipBlanks();
      } while (this.take(/\|/y));
      this.require(/\)/y);
      const arm = this.list();
      if (!this.take(/;;&|;&|;;/y)?.endsWith("&")) closing.push(...arm);
    }
    this.take(RESERVED);
    return closing;
  }

  private forLoop(): SimpleCommand[] {
    this.skipBlanks();
    if (this.take(/\(/y)) this.skipUntil(")", "(");
    else this.readWord();
    this.skipLineBreaks();
    if (this.take(/in\b/y)) {
      for (this.skipBlanks(); !this.peek(/[;\n]/y); this.skipBlanks()) this.readWord();
    }
    this.take(/;/y);
    this.skipLineBreaks();
    const opener = this.take(RESERVED);
    if (opener !== "do" && opener !== "{") throw new Unparsable();
    this.listUntil(opener === "do" ? "done" : "}");
    return [];
  }

  private test(): SimpleCommand[] {
    for (this.skipLineBreaks(); !this.take(/\]\](?=[ \t\n;&|<>)]|$)/y); this.skipLineBreaks()) {
      if (!this.take(/[()<>|&]/y)) this.readWord();
    }
    return [];
  }

  private functionBody(): SimpleCommand[] {
    this.take(/[ \t]*\([ \t]*\)/y);
    this.skipLineBreaks();
    this.command();
    return [];
  }

  private simpleCommand(): SimpleCommand[] {
    const start = this.position;
    const command: SimpleCommand = {
      start,
      end: start,
      words: [],
      hasSideEffects: false,
      inSubshell: false,
      isClosing: false,
    };
    for (;;) {
      if (this.peek(REDIRECTION)) {
        if (this.redirection()) command.hasSideEffects = true;
      } else if (this.next === undefined || "\n;&|()".includes(this.next)) {
        break;
      } else {
        const word = this.readWord();
        if (word.runsCommand) command.hasSideEffects = true;
        if (command.words.length > 0 || !ASSIGNMENT.test(word.raw)) command.words.push(word);
      }
      command.end = this.position;
      this.skipBlanks();
    }
    if (command.words.length === 1 && this.peek(/\([ \t]*\)/y)) return this.functionBody();
    if (command.end === start) throw new Unparsable();
    this.commands.push(command);
    return [command];
  }

  /** True unless it only copies a descriptor or discards output. */
  private redirection(): boolean {
    const operator = this.require(REDIRECTION);
    this.skipBlanks();
    const target = this.readWord();
    if (/(?<!<)<<-?$/.test(operator)) this.expectHeredoc(target, operator.endsWith("-"));
    return !(target.literal === "/dev/null" || (operator.endsWith("&") && /^(\d+|-)$/.test(target.raw)));
  }
}
