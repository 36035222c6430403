/** The first arguments with which cdsh starts itself. None is for users. main.ts says which module each one loads. */
export const ENTRIES = {
  /** Saves the move of a shell that has changed directory. */
  recordMove: "--cdsh-moved",
  /** Prints a move for a host's hook to save, from inside a sandbox that hides the state folder. */
  reportMove: "--cdsh-reached",
  /** Runs the command that a hook has stored. */
  storedCommand: "--cdsh-call",
  /** Runs a cdsh command whose arguments are percent-encoded. */
  encodedCommand: "--cdsh-words",
  /** Prints a directory's environment, for a host's PowerShell to take on. */
  printEnvironment: "--cdsh-environment",
  /** Shell mode for a program and its arguments. */
  program: "--cdsh-exec",
  /** A process that one host needs beside its calls. */
  hostHelper: "--cdsh-helper",
  /** Reads directories for the TUI, which must not hang on a dead mount. */
  probe: "--cdsh-survey",
  /** Runs the background process that takes a checkout's checkpoints. */
  recorder: "--cdsh-recorder",
  /** Finishes a new worktree, inside a command's guard. */
  finishWorktree: "--cdsh-finish",
} as const;

export type InternalEntry = (typeof ENTRIES)[keyof typeof ENTRIES];
