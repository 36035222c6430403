import type { Action } from "./effects.ts";
import { Options } from "./invocation.ts";
import type { Argument } from "./words.ts";

// What a program uses that may belong to another checkout: a local port, and Node packages.

const ADDRESS = /(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]|^)(?::|(?<=.)\/)(\d{2,5})\b/g;
/** A word after which a number is a port. */
const BEFORE_PORT = /^(-p|-l|--listen|--[\w-]*port|localhost|127\.0\.0\.1|http\.server|runserver)$/;
/** Programs whose arguments are text, where an address is mentioned and not used. */
const TAKE_TEXT = ["apply_patch", "awk", "find", "gh", "glab", "perl", "rg", "sed"];

const MANAGERS = ["npm", "pnpm", "yarn", "bun"];
const INSTALLS = ["add", "ci", "i", "install"];
const NPM_RUNS = ["exec", "restart", "run", "run-script", "start", "t", "test", "x"];
/** pnpm, yarn and bun take any word but these for the name of a script to run. */
const NON_SCRIPT_VERB =
  /^(audit|cache|config|create|dlx|help|info|init|link|list|ls|outdated|pack|pm|publish|remove|rm|store|up\w*|version|view|why)$/;
const RUNNERS = [
  "bunx",
  "eslint",
  "jest",
  "next",
  "node",
  "npx",
  "playwright",
  "ts-node",
  "tsc",
  "tsx",
  "vite",
  "vitest",
];

/** `variables` are those that are set for this program alone. */
export function portAndPackageUses(name: string, args: Argument[], variables: Map<string, Argument>): Action[] {
  if (TAKE_TEXT.includes(name)) return [];
  const settings = [...variables].map(([key, value]) => (key.endsWith("PORT") ? `--port=${value}` : value));
  return [...portsIn([...settings, ...args]), ...packageUse(name, args)];
}

export function portsIn(args: Argument[]): Action[] {
  const words = args.flatMap((word) => word?.split(/(?<=^--[\w-]*port)=/) ?? "");
  const ports = words.flatMap((word, at) => [
    ...[...word.matchAll(ADDRESS)].map(([, port]) => port),
    ...(BEFORE_PORT.test(words[at - 1] ?? "") ? (/^\d{2,5}\b/.exec(word) ?? []) : []),
  ]);
  return [...new Set(ports)].map((port) => ({ kind: "port", port: Number(port) }));
}

function packageUse(name: string, args: Argument[]): Action[] {
  const isManager = MANAGERS.includes(name);
  if (!isManager && !RUNNERS.includes(name)) return [];
  if (args.length === 1 && /^(-[vh]|--version|--help)$/.test(args[0] ?? "")) return [];
  if (!isManager) return [{ kind: "packages", how: "load" }];
  const [verb] = new Options(args, "-C -F -w --cwd --dir --filter --prefix --workspace").operands;
  const defaultVerb = name === "yarn" ? "install" : "help";
  if (INSTALLS.includes(verb ?? defaultVerb)) return [{ kind: "packages", how: "install" }];
  const loads = name === "npm" ? NPM_RUNS.includes(verb ?? defaultVerb) : !NON_SCRIPT_VERB.test(verb ?? defaultVerb);
  return loads ? [{ kind: "packages", how: "load" }] : [];
}
