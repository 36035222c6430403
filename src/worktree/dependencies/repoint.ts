import { chmodSync, readFileSync, readlinkSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { upwardsFrom } from "../../system/byte-paths.ts";
import { CdshError } from "../../system/errors.ts";
import { realPath } from "../../system/native-files.ts";
import { isWithin } from "../../system/paths.ts";
import { type ByteString, printable, toBytes, toText } from "../../system/text.ts";
import { lstatIn, pathIn } from "../names.ts";

// Installers write the project's absolute path into some files. In a copy those would run the other checkout's code.

const PATH_HOLDERS = new RegExp(
  [
    // Launchers, with pnpm's NODE_PATH; the package managers' own records; Prisma's generated client.
    String.raw`/\.bin/[^/]+`,
    String.raw`node_modules/\.[^/]+\.(json|ya?ml)`,
    String.raw`/\.prisma/client/[^/]+\.js`,
    // Scripts and `activate`; editable installs of each kind.
    String.raw`venv/(bin/[^/]+|pyvenv\.cfg)`,
    String.raw`/site-packages/([^/]+\.(pth|egg-link)|_[^/]*\.py|[^/]+\.dist-info/direct_url\.json)`,
  ]
    .map((pattern) => `${pattern}$`)
    .join("|"),
);

/** Python would go on using these in place of a module that was rewritten in the same second. */
const COMPILED_PYTHON = /\/site-packages\/__pycache__\/_[^/]*\.pyc$/;

const ABSOLUTE_PATH = /(?<![\w.}-])\/(?!\/)[^\r\n'":;,]+/g;

/** A launcher is small. A larger file is a program. */
const SIZE_LIMIT = 8 << 20;

/** Characters that need quoting, which differs between the files. */
const NEEDS_QUOTING = /[\0- '"$`\\]/g;

/**
 * How a file may spell a path: in a `file:` URL, in the single quotes of sh, fish, Python or PowerShell, or plainly.
 * Where two give the same text, the later one is used.
 */
const SPELLINGS: ((path: string) => string)[] = [
  (path) => encodeURI(toText(path)).replaceAll("'", "%27"),
  (path) => encodeURI(toText(path)),
  ...[`'"'"'`, "'\\''", "\\'", "''"].map((quote) => (path: string) => path.replaceAll("'", quote)),
  (path) => path,
];

export function mayHoldSourcePath(name: string, isLink: boolean): boolean {
  return isLink || PATH_HOLDERS.test(name) || COMPILED_PYTHON.test(name);
}

/** Makes the named copies in `staging` lead to `root` where the originals lead to `source`. */
export function repoint(source: string, staging: string, root: string, names: string[]): void {
  const replace = replacer([toBytes(source), ...formerRoots(source, names)], toBytes(root));
  const realPaths = new Map<string, string | null>();
  for (const name of names) {
    const entry = lstatIn(source, name);
    const copy = pathIn(staging, name);
    if (entry?.isSymbolicLink()) {
      const { target, isChanged } = copiedLink(source, name);
      if (!isChanged) continue;
      rmSync(copy, { force: true });
      symlinkSync(target, copy);
    } else if (COMPILED_PYTHON.test(name)) {
      rmSync(copy, { force: true });
    } else if (entry?.isFile() && entry.size < SIZE_LIMIT) {
      const text = readFileSync(pathIn(source, name), "latin1");
      if (text.includes("\0")) continue;
      let changed = replace(text);
      for (const [alias, suffix] of aliasesIn(changed, source, realPaths))
        changed = replacer([alias], toBytes(root) + suffix)(changed);
      if (changed === text) continue;
      rmSync(copy, { force: true });
      writeFileSync(copy, changed, { encoding: "latin1", flag: "wx" });
      chmodSync(copy, entry.mode);
    }
  }
}

/** Replaces each of `roots`, as a whole path or the start of one, also in a `file:` URL. */
export function replacer(roots: string[], root: string): (text: string) => string {
  const spellings = new Map(roots.flatMap((each) => SPELLINGS.map((spell) => [spell(each), spell(root)] as const)));
  const pattern = pathPattern(roots);
  return (text) =>
    text.replace(pattern, (found) => {
      const replacement = spellings.get(found) ?? found;
      // The file's quoting is known to suit only the special characters that the old path had.
      const added = replacement.match(NEEDS_QUOTING)?.find((character) => !found.includes(character));
      if (added) throw new CdshError(`its scripts cannot hold a path with ${printable(JSON.stringify(added))} in it`);
      return replacement;
    });
}

/** Matches each of the paths, whole or as the start of another, in any spelling. */
export function pathPattern(paths: string[]): RegExp {
  const spelled = new Set(paths.flatMap((path) => SPELLINGS.map((spell) => spell(path))));
  const choices = [...spelled].sort((one, other) => other.length - one.length).map(RegExp.escape);
  return new RegExp(`(?<![\\w.-])(?:${choices.join("|")})(?![\\w.@+\\x80-\\xff-])`, "g");
}

/**
 * The paths in a text that lead into the checkout through a symbolic link outside it. Each is mapped to where it leads,
 * as a suffix for the checkout's root. `realPaths` is a cache.
 */
function aliasesIn(text: string, source: string, realPaths: Map<string, string | null>): Map<string, string> {
  const aliases = new Map<string, string>();
  for (const [path] of text.matchAll(ABSOLUTE_PATH)) {
    for (const prefix of [...upwardsFrom(path as ByteString)].reverse()) {
      if (!realPaths.has(prefix)) realPaths.set(prefix, realPath(toText(prefix)));
      const real = realPaths.get(prefix);
      if (!real) break;
      if (!isWithin(real, source)) continue;
      if (toBytes(real) !== prefix) aliases.set(prefix, toBytes(real.slice(source.length)));
      break;
    }
  }
  return aliases;
}

/** The checkout's path as each venv's `activate` has it. It may lead through a link, or have been renamed since. */
function formerRoots(source: string, names: string[]): string[] {
  return names
    .filter((name) => name.endsWith("venv/bin/activate") && lstatIn(source, name)?.isFile())
    .flatMap((name) => {
      const word = /VIRTUAL_ENV=(['"]?\/.*)/.exec(readFileSync(pathIn(source, name), "latin1"))?.[1];
      const venv = word?.replace(/'([^']*)'|"([^"]*)"|\\(.)/g, "$1$2$3");
      const tail = `/${name.slice(0, -"/bin/activate".length)}`;
      if (!venv?.endsWith(tail) || venv === tail) return [];
      return venv.slice(0, -tail.length);
    });
}

/**
 * The target for the copy of a symbolic link. A link into the checkout leads to the same place in the new checkout, and
 * one that leaves it leads where it did.
 */
export function copiedLink(source: string, name: string): { target: Buffer; isChanged: boolean } {
  const root = toBytes(source);
  const given = readlinkSync(pathIn(source, name), "latin1");
  const folder = dirname(`${root}/${name}`);
  const spelled = resolve(folder, given);
  // The way there may lead through a link outside the checkout.
  const real = isWithin(spelled, root) ? null : realPath(toText(spelled));
  const destination = real !== null && isWithin(real, source) ? toBytes(real) : spelled;
  // The link is followed from a stand-in for the root, with a name that no real path can lead back into.
  const staysInside = !given.startsWith("/") && isWithin(resolve(dirname(`/\0/${name}`), given), "/\0");
  const rewritten = isWithin(destination, root) ? relative(folder, destination) || "." : destination;
  const target = staysInside ? given : rewritten;
  return { target: Buffer.from(target, "latin1"), isChanged: target !== given };
}
