import { type ToolTable, toolsOfKind } from "../../call/tool-call.ts";

export const TOOLS: ToolTable = {
  Bash: { kind: "shell" },
  Monitor: { kind: "shell" },
  PowerShell: { kind: "runner" },
  Read: { kind: "read", path: "file_path" },
  Write: { kind: "write", path: "file_path" },
  Edit: { kind: "write", path: "file_path" },
  MultiEdit: { kind: "write", path: "file_path" },
  NotebookEdit: { kind: "write", path: "notebook_path" },
  LSP: { kind: "read", path: "filePath" },
  Glob: { kind: "search", path: "path", pattern: "pattern" },
  Grep: { kind: "search", path: "path" },
  Agent: { kind: "subagent" },
  Task: { kind: "subagent" },
  ...toolsOfKind("mover", "EnterWorktree ExitWorktree"),
  ...toolsOfKind("code", "Workflow Artifact Projects"),
  ...toolsOfKind("own", "mcp__cdsh__cd mcp__cdsh__resolve"),
  ...toolsOfKind(
    "harmless",
    "AskUserQuestion CronCreate CronDelete CronList EnterPlanMode ExitPlanMode ListAgents ListMcpResourcesTool " +
      "PushNotification ReadMcpResourceTool ReportFindings ScheduleWakeup SendMessage Skill StructuredOutput TaskCreate " +
      "TaskGet TaskList TaskOutput TaskStop TaskUpdate TodoWrite ToolSearch WaitForMcpServers WebFetch WebSearch",
  ),
};
