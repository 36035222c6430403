/** Where an id comes from, in order, and the host that sets it. */
export const ID_VARIABLES: readonly (readonly [variable: string, host: string | null])[] = [
  ["CDSH_SESSION", null],
  ["DSH_SESSION_ID", "dsh"],
  ["PI_SESSION_ID", "pi"],
  ["CODEX_THREAD_ID", "codex"],
  ["CLAUDE_CODE_SESSION_ID", "claude"],
  ["CDSH_RUN_SESSION", null],
];
