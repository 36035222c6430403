import { basename } from "node:path";
import { homeDirectory, PATH_LIMIT } from "../system/paths.ts";

// A `cd` in a text that the parser cannot read: one for fish or PowerShell, or with syntax of zsh's own.

export type Dialect = "fish" | "powershell" | "unknown";

const CD_NAMES = "(?:builtin +)?(?:cd|chdir|sl|set-location|pushd|push-location)";
/** What may follow the path and still leave a lone `cd`: PowerShell's usual options, and an exit if it fails. */
const ENDING = String.raw`(?: +-(?:erroraction|ea) +\w+| +-passthru)*(?: *\| *out-null| *> *\$null)?(?:\s*(?:; *or|\|\|) +exit(?: \d+)?)?[\s;]*$`;
const LONE_CD = new RegExp(String.raw`^\s*${CD_NAMES}\s+(?:-(literal)?path\s+|--\s+)?(.+?)${ENDING}`, "is");
const BARE_CD = new RegExp(String.raw`^\s*(?:cd|chdir|sl|set-location)${ENDING}`, "i");
const LAST_CD = new RegExp(String.raw`(^|[;&\n]|\band )\s*${CD_NAMES}\b[^;&\n]*[;\s]*$`, "i");
const HOME = /^(["']?)(?:~|\$(?:env:)?HOME)(?=[/\\"]|$)/i;
/** A statement ends at a `;`, `&&` or line end outside quotes. */
const STATEMENT = /(?:'[^']*'|"(?:[^"\\]|\\.)*"|&(?!&)|[^;\n&])+/gs;

/** Other forms of a lone `cd`, with the path in the first group: fish's implicit `cd`, and PowerShell's `cd..`. */
const SHORT_CDS: Partial<Record<Dialect, RegExp>> = {
  fish: /^\s*(\S*\/|\.\.)[\s;]*$/,
  powershell: /^\s*cd(\.\.|\\|~)[\s;]*$/i,
};

const UNQUOTED = /^((?![-+@].)[^\s'"$`;&|<>(){}[\]*?#,%^]+)$/;
const withSlashes = (path: string): string => path.replaceAll("\\", "/");

/** The spellings of a literal path, and how each is unquoted. PowerShell takes a backslash for a slash. */
const LITERALS: Record<Dialect, [spelling: RegExp, unquote: (inner: string) => string][]> = {
  fish: [
    [/^'((?:[^'\\]|\\.)+)'$/, (inner) => inner.replace(/\\(['\\])/g, "$1")],
    [/^"([^"\\$]+)"$/, String],
    [/^((?!-.)(?:[^\s'"$;&|<>(){}[\]*?#%^\\]|\\\W)+)$/, (inner) => inner.replace(/\\(.)/g, "$1")],
  ],
  powershell: [
    [/^'((?:[^']|'')+)'$/, (inner) => withSlashes(inner.replaceAll("''", "'"))],
    [/^"([^"$`]+)"$/, withSlashes],
    [UNQUOTED, withSlashes],
  ],
  unknown: [
    [/^'([^'\\]+)'$/, String],
    [/^"([^"\\$`]+)"$/, String],
    [UNQUOTED, withSlashes],
  ],
};

export function dialectOf(shellPath: string): Dialect {
  if (/^(pwsh|powershell)/.test(basename(shellPath))) return "powershell";
  return basename(shellPath).startsWith("fish") ? "fish" : "unknown";
}

/** Where a command that is only a `cd` or `Set-Location` to a literal path leads: absolute, relative or `-`. */
export function loneCdTarget(text: string, dialect: Dialect = "unknown"): string | null {
  if (text.trim().includes("\n")) return null;
  if (BARE_CD.test(text)) return homeDirectory();
  const [, hasLiteralPath, afterCd] = LONE_CD.exec(text) ?? [];
  const operand = afterCd ?? SHORT_CDS[dialect]?.exec(text)?.[1];
  if (operand === undefined) return null;
  // PowerShell takes even a quoted path for a pattern, unless it follows `-LiteralPath`.
  if (dialect === "powershell" && !hasLiteralPath && /[*?[\]]/.test(operand)) return null;
  // Only PowerShell expands a quoted `~`.
  const isHomeQuoted = operand.startsWith("'$") || (dialect === "fish" && /^['"]~/.test(operand));
  const isFromHome = HOME.test(operand) && !isHomeQuoted;
  const word = isFromHome ? operand.replace(HOME, "$1.") : operand;
  for (const [spelling, unquote] of LITERALS[dialect]) {
    const inner = spelling.exec(word)?.[1];
    if (inner !== undefined) return isFromHome ? homeDirectory() + unquote(inner).slice(1) : unquote(inner);
  }
  return null;
}

/** Whether the last statement of a fish or PowerShell text looks like a `cd`. */
export function endsInOtherCd(text: string): boolean {
  return LAST_CD.test(text.slice(-PATH_LIMIT));
}

export function openingCdOf(text: string): string | null {
  const statements = text.slice(0, 2 * PATH_LIMIT).match(STATEMENT) ?? [];
  return loneCdTarget(statements.find((each) => each.trim() !== "")?.trim() ?? "");
}
