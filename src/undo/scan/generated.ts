import { basename } from "node:path";
import { findCheckout, isLinked } from "../../checkout/checkout.ts";
import { ignoredAmong, untrackedPaths } from "../../checkout/files.ts";
import { stateDirectory } from "../../session/store/locations.ts";
import { childOf, isPresent, parentOf, upwardsFrom } from "../../system/byte-paths.ts";
import { swallow } from "../../system/errors.ts";
import { realPathOrGiven } from "../../system/native-files.ts";
import { pathBelow } from "../../system/paths.ts";
import { type ByteString, toBytes, toText } from "../../system/text.ts";

// Recognises folders that undo does not save: build output, installed packages, and other checkouts.

/** Only tools write folders of these names, so they count outside a repository too. */
const INSTALLED = ["node_modules", ".venv", "__pycache__"];
/** Usual names of build output. Such a folder counts only where git ignores it. */
const BUILT = ["target", "dist", ".next", ".nuxt", ".turbo", ".gradle", ".tox"];
/** Data can have folders of these names too, so they count only at a checkout's top or beside one of these files. */
const MANIFESTS: Record<string, string[]> = {
  target: ["Cargo.toml", "pom.xml", "build.sbt", "project.clj", "deps.edn", "dbt_project.yml"],
  dist: ["package.json", "deno.json", "project.json", "pyproject.toml", "setup.py", "go.mod"],
};
/** After this many lookups in one checkout, it is cheaper to have git list everything that it ignores there. */
const MAX_SINGLE_LOOKUPS = 4;

/** Knows the folders that a build remakes. It remembers what git said, so it serves one scan. */
export class GeneratedFolders {
  private readonly lookupsByRoot = new Map<string, number>();
  private readonly ignoredByRoot = new Map<string, Set<string>>();
  private readonly stateFolder = toBytes(realPathOrGiven(stateDirectory()));

  has(folder: ByteString): boolean {
    if (folder === this.stateFolder) return true;
    const isToolOwned = INSTALLED.includes(basename(folder)) || holds(folder, "CACHEDIR.TAG");
    if ((!isToolOwned && !BUILT.includes(basename(folder))) || holds(folder, ".git")) return false;
    const root = findCheckout(toText(parentOf(folder)))?.root;
    const isBesideSources = MANIFESTS[basename(folder)]?.some((name) => holds(parentOf(folder), name)) ?? true;
    if (!isToolOwned && !isBesideSources && toText(parentOf(folder)) !== root) return false;
    if (root === undefined) return isToolOwned;
    return (isToolOwned && ignoresItself(folder)) || this.isIgnored(root, folder);
  }

  /** Whether the path lies below such a folder. */
  surrounds(path: ByteString): boolean {
    for (const folder of upwardsFrom(parentOf(path))) {
      if (holds(folder, ".git")) return false;
      if ([...INSTALLED, ...BUILT].includes(basename(folder)) && this.has(folder)) return true;
    }
    return false;
  }

  private isIgnored(root: string, path: ByteString): boolean {
    const relativePath = pathBelow(path, toBytes(root));
    const lookups = (this.lookupsByRoot.get(root) ?? 0) + 1;
    this.lookupsByRoot.set(root, lookups);
    try {
      if (lookups <= MAX_SINGLE_LOOKUPS) return ignoredAmong(root, [relativePath]).size > 0;
      if (!this.ignoredByRoot.has(root)) this.ignoredByRoot.set(root, new Set(untrackedPaths(root, "ignored", [])));
    } catch (error) {
      swallow(error);
      // Without git, everything is saved.
      this.ignoredByRoot.set(root, new Set());
    }
    for (let each = relativePath; each !== "."; each = parentOf(each))
      if (this.ignoredByRoot.get(root)?.has(each)) return true;
    return false;
  }
}

export function isLinkedWorktree(folder: ByteString): boolean {
  const checkout = holds(folder, ".git") ? findCheckout(toText(folder)) : null;
  return checkout !== null && toBytes(checkout.root) === folder && isLinked(checkout);
}

/** Whether this is git's folder, or jj's beside it. Each has a timeline of its own. */
export function isRepositoryFolder(folder: ByteString): boolean {
  const isUtf8 = (): boolean => toBytes(toText(folder)) === folder;
  return (folder.endsWith("/.git") || folder.endsWith("/.jj")) && isUtf8();
}

function holds(folder: ByteString, name: string): boolean {
  return isPresent(childOf(folder, name));
}

/** Whether this is a cache or virtual environment with its own `.gitignore`, which git applies only to its contents. */
function ignoresItself(folder: ByteString): boolean {
  return holds(folder, ".gitignore") && (holds(folder, "CACHEDIR.TAG") || holds(folder, "pyvenv.cfg"));
}
