import { dirname } from "node:path";
import { type Checkout, checkoutsAround, isLinked, mainCheckout } from "../checkout/checkout.ts";
import { isUntrusted } from "../checkout/untrusted.ts";
import { isWithin } from "../system/paths.ts";

/** The place where a command starts: its checkout, and the folders whose files give it its environment. */
export interface DirectoryContext {
  directory: string;
  /** The checkout around the directory. The workspace's repository wins over a nearer one, such as a submodule. */
  checkout: Checkout | null;
  /** The checkout that the workspace lies in. */
  workspaceCheckout: Checkout | null;
  workspace: string;
  /** In a worktree, the main checkout. It has the ignored files that the worktree may lack. */
  main: string | null;
  /** Another checkout of the repository, which the worktree lies inside. */
  enclosing: string | null;
  /** Nearest first: the directory and its parents, and for a worktree the main checkout's parents. */
  folders: string[];
  /** The checkout holds a stranger's code, and so gets no file and no trust from other checkouts. */
  isUntrusted: boolean;
}

export function contextOf(directory: string, workspace: string): DirectoryContext {
  const checkouts = checkoutsAround(directory);
  const workspaceCheckout = (directory === workspace ? checkouts : checkoutsAround(workspace))[0] ?? null;
  const checkout = checkouts.find((each) => isSameRepository(each, workspaceCheckout)) ?? checkouts[0] ?? null;
  const folders = withParents(directory);
  const context = {
    directory,
    checkout,
    workspaceCheckout,
    workspace,
    main: null,
    enclosing: null,
    folders,
    isUntrusted: false,
  };
  if (checkout === null || !isLinked(checkout)) return context;

  // A bare repository has no main checkout, and the one where the session began stands in for it.
  const startRoot = isSameRepository(checkout, workspaceCheckout) ? (workspaceCheckout?.root ?? null) : null;
  const main = mainCheckout(checkout.commonDirectory) ?? (startRoot === checkout.root ? null : startRoot);
  const enclosing = checkouts.findLast((each) => each !== checkout && isSameRepository(each, checkout))?.root ?? null;
  if (isUntrusted(checkout))
    return {
      ...context,
      enclosing,
      folders: folders.filter((folder) => isWithin(folder, checkout.root)),
      isUntrusted: true,
    };
  const aboveMain = main === null ? [] : withParents(dirname(main));
  const isOnlyInEnclosing = (folder: string): boolean =>
    enclosing !== null && isWithin(folder, enclosing) && !isWithin(folder, checkout.root);
  const ownFolders = folders.filter((folder) => !aboveMain.includes(folder) && !isOnlyInEnclosing(folder));
  return { ...context, main, enclosing, folders: [...ownFolders, ...aboveMain] };
}

export function isSameRepository(one: Checkout | null, other: Checkout | null): boolean {
  return one !== null && one.commonDirectory === other?.commonDirectory;
}

/** Returns `[path]`, or for a path in a worktree `[path, the same path in the main checkout]`. */
export function withMainCopy({ checkout, main }: DirectoryContext, path: string): string[] {
  const isInWorktree = main !== null && checkout !== null && isWithin(path, checkout.root);
  return isInWorktree ? [path, main + path.slice(checkout.root.length)] : [path];
}

/** Whether a file comes from the main checkout or from above it, so that the paths in it are that checkout's. */
export function isBorrowed({ checkout, main }: DirectoryContext, file: string): boolean {
  return main !== null && checkout !== null && !isWithin(file, checkout.root);
}

export function withParents(directory: string): string[] {
  return directory === "/" ? [directory] : [directory, ...withParents(dirname(directory))];
}

export function fileIn(folder: string, name: string): string {
  return `${folder === "/" ? "" : folder}/${name}`;
}
