/** What each host sends before it runs `ls`. The session is named after the host. */
export function toolEvents(workspace: string): Record<string, object> {
  const input = { command: "ls" };
  const hook = (host: string, hook_event_name: string, tool_name: string): object => ({
    session_id: host,
    cwd: workspace,
    hook_event_name,
    tool_name,
    tool_input: input,
    tool_use_id: "call",
  });
  const plugin = (session: string): object => ({
    event: "before-tool",
    session,
    workspace,
    pid: 1,
    tool: "bash",
    input,
  });
  return {
    claude: hook("claude", "PreToolUse", "Bash"),
    codex: hook("codex", "PreToolUse", "Bash"),
    gemini: hook("gemini", "BeforeTool", "run_shell_command"),
    opencode: plugin("opencode"),
    pi: plugin("pi"),
    dsh: plugin("dsh"),
  };
}
