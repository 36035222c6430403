// What the hosts keep in a project. The list in src/hosts fills in `HOST_FILES`, since this code imports no host.

export interface HostFiles {
  name: string;
  /** The files that it gives to the model as instructions, in any folder of a project. A folder's name ends in a slash. */
  instructions: string[];
  /** A part of the path of every worktree that it makes by itself. */
  worktreeFolder?: string;
}

export const HOST_FILES: HostFiles[] = [];
