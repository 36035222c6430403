import { basename, resolve } from "node:path";
import { type ShellTool, type Tool, textIn, withPaths } from "../../call/tool-call.ts";
import { findCheckout } from "../../checkout/checkout.ts";
import { askGit, splitNul } from "../../checkout/git.ts";
import type { Access } from "../../guard/check.ts";
import { commandLineOf, type Denial, type Enforcement, extendedDenials } from "../../guard/host-denials.ts";
import { readCommand } from "../../script/command.ts";
import { commandNameOf, literalTarget } from "../../script/directory-commands.ts";
import { effectsOfKind } from "../../script/effects.ts";
import { inputFilesOf } from "../../script/tokens.ts";
import { CdshError } from "../../system/errors.ts";
import { isDirectory, stat } from "../../system/files.ts";
import { absolutePath } from "../../system/paths.ts";
import { resolveLinks } from "../../system/resolve-links.ts";
import { printable, toBytes, toText } from "../../system/text.ts";
import type { CallContext } from "../contract.ts";
import { hostRoot } from "../conversation/state.ts";
import { hostChosenDirectory } from "../tools/context.ts";

/** Programs that print or copy the files that they are given. Hosts judge commands by such a list too. */
const FILE_READERS: string[] = (
  "awk base64 bat cat cmp comm cp cut diff egrep fgrep grep head hexdump jq less more nl od paste rev rg sed sort " +
  "strings tac tail uniq xxd"
).split(" ");

const MAX_FILES_NAMED = 5;

interface PathUse {
  path: string;
  access: Access;
  by: Enforcement;
}

/** Throws when a call would reach, in another checkout, a path that the host denies in its project. */
export async function refuseDenied(context: CallContext, tool: Tool): Promise<void> {
  const { adapter, event, call, session, directory, hostDirectory } = context;
  const project = hostRoot(session);
  const repository = adapter.denials && findCheckout(project)?.commonDirectory;
  if (!adapter.denials || !repository || stat(`${repository}/worktrees`) === null) return;
  const all = await extendedDenials(adapter.denials, project, commandLineOf(event.hostProcess()));
  const denials = all
    .filter(({ tools }) => tools === undefined || tools.includes(call.tool))
    .filter(({ against }) => tool.kind !== "shell" || against.includes("command"));
  if (denials.length === 0) return;

  const start = hostChosenDirectory(context) ?? directory ?? hostDirectory;
  const uses = tool.kind === "shell" ? await usesByCommand(context, tool, start) : usesByTool(context, tool, start);
  for (const use of uses) {
    const denial = denialOf(denials, use);
    if (denial)
      throw new CdshError(
        `${adapter.title}'s ${printable(denial.source)} denies ${printable(use.path)}, as it does in the project.\n` +
          "Do without it, or ask the user.",
      );
    if (tool.kind === "search") refuseSearch(context, denials, use.path);
  }
}

function denialOf(denials: Denial[], { path, access, by }: PathUse): Denial | undefined {
  const spellings = [resolve(path), resolveLinks(path)];
  return denials.find((each) => each.access === access && each.against.includes(by) && spellings.some(each.matches));
}

function usesByTool(context: CallContext, tool: Tool, start: string): PathUse[] {
  const uses: PathUse[] = [];
  withPaths(tool, context.call.input, (given, access) => {
    if (access === null) return given;
    const meant = context.adapter.readPath?.(given, context, access) ?? given;
    uses.push({ path: absolutePath(meant || ".", () => start), access, by: "file-tool" });
    return given;
  });
  return uses;
}

/** The paths that a command reads and writes. A relative operand is tried from every directory that a `cd` names. */
async function usesByCommand({ call }: CallContext, tool: ShellTool, start: string): Promise<PathUse[]> {
  const text = textIn(call.input, "command");
  const directory = absolutePath((tool.workdir && textIn(call.input, tool.workdir)) || ".", () => start);
  const command = await readCommand(toBytes(text), { parse: "always" });
  const parts = command.script?.commands ?? [];
  const visited = [directory];
  for (const target of parts.map(literalTarget)) if (target) visited.push(resolve(visited.at(-1) ?? "/", target));
  const operands = parts
    .filter((part) => FILE_READERS.includes(basename(commandNameOf(part) ?? "")))
    .flatMap(({ words }) => words.slice(1).flatMap(({ literal }) => (literal ? [toText(literal)] : [])));
  const read = [...operands, ...inputFilesOf(text)]
    .flatMap((word) => [...new Set(visited)].map((base) => absolutePath(word, () => base)))
    .filter((path) => stat(path) !== null);
  const written = effectsOfKind(command.effectsFrom(resolve(directory)), "write", "delete").map(({ path }) => path);
  return [
    ...read.map((path): PathUse => ({ path, access: "read", by: "command" })),
    ...written.map((path): PathUse => ({ path, access: "write", by: "command" })),
  ];
}

/** A hook cannot take lines out of a search's result, so a search that would find some in a denied file is refused. */
function refuseSearch({ adapter, call }: CallContext, denials: Denial[], searchPath: string): void {
  const search = adapter.contentSearch;
  if (search?.tool !== call.tool || !denials.some(({ against }) => against.includes("content-search"))) return;
  const filter = textIn(call.input, search.filter);
  const hits = isDirectory(searchPath) ? filesContaining(searchPath, textIn(call.input, "pattern")) : [searchPath];
  const found = hits
    .filter((path) => passesFilter(path, filter))
    .filter((path) => denialOf(denials, { path, access: "read", by: "content-search" }));
  if (found.length === 0) return;
  const names = found.slice(0, MAX_FILES_NAMED).map(printable).join(", ");
  throw new CdshError(
    `this search reaches files that ${adapter.title} hides in the project: ${names}${found.length > MAX_FILES_NAMED ? " and more" : ""}.\n` +
      `Search a narrower folder, or leave them out with \`${search.filter}\`, as in "!**/FOLDER/**".`,
  );
}

/** The files in `folder` that match `pattern`. If git does not understand the pattern, returns every file. */
function filesContaining(folder: string, pattern: string): string[] {
  const grep = (...words: string[]): string | null => askGit(folder, ["grep", "--untracked", "-z", "-i", ...words]);
  const flags = ["--no-color", "--no-full-name"];
  const matching = grep(...flags, "-l", "-P", "-e", pattern);
  // git fails both for no match and for a bad pattern. Asking for the files without a match (-L) tells which it was.
  const isUnderstood = matching !== null || grep(...flags, "-q", "-L", "-P", "-e", pattern) !== null;
  const names = isUnderstood ? matching : grep(...flags, "-l", "-e", "");
  return splitNul(names).map((name) => resolve(folder, `./${name}`));
}

/**
 * Whether ripgrep's glob `filter` lets `path` be searched. A glob with a slash starts at the host's own root, matches
 * no worktree's file, and so is taken to filter nothing.
 */
function passesFilter(path: string, filter: string): boolean {
  const glob = filter.replace(/^!/, "");
  const isAnchored = glob.includes("/") && !glob.startsWith("**/");
  if (filter === "" || isAnchored) return true;
  const isNegated = glob !== filter;
  return new Bun.Glob(`**/${glob}`).match(path.slice(1)) !== isNegated;
}
