import type { ToolTable } from "../../guard/tool-call.ts";

/** The host makes these paths absolute, against its own directory, before a hook sees them. */
export const FILE_TOOLS: ToolTable = {
  Read: { field: "file_path", access: "read" },
  Write: { field: "file_path", access: "write" },
  Edit: { field: "file_path", access: "write" },
  MultiEdit: { field: "file_path", access: "write" },
  NotebookEdit: { field: "notebook_path", access: "write" },
  LSP: { field: "filePath", access: "read" },
};

export const SEARCH_TOOLS: string[] = ["Glob", "Grep"];
export const SHELL_TOOLS: string[] = ["Bash", "Monitor"];
export const AGENT_TOOLS: string[] = ["Agent", "Task"];
export const WORKTREE_TOOLS: string[] = ["EnterWorktree", "ExitWorktree"];
export const OWN_TOOLS: string[] = ["mcp__cdsh__cd", "mcp__cdsh__resolve"];

export const KNOWN_TOOLS: string[] = [
  ...SHELL_TOOLS,
  ...Object.keys(FILE_TOOLS),
  ...SEARCH_TOOLS,
  ...AGENT_TOOLS,
  ...WORKTREE_TOOLS,
  ...OWN_TOOLS,
];
