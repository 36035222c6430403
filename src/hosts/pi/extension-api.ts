// The part of pi's extension API that the extension uses, as of pi 1.11.0.

export interface PiContext {
  cwd: string;
  hasUI: boolean;
  ui: {
    notify(message: string, level: "info" | "error"): void;
    setStatus?(key: string, text: string | undefined): void;
  };
  isIdle(): boolean;
  sessionManager: {
    getSessionId(): string;
    getSessionName?(): string | undefined;
    getSessionFile(): string | undefined;
    getHeader(): { parentSession?: string } | null;
    getEntries(): object[];
  };
}

export interface CommandContext extends PiContext {
  switchSession?(
    file: string,
    options: { withSession(context: PiContext): Promise<void> },
  ): Promise<{ cancelled: boolean }>;
}

export interface TextContent {
  type: "text";
  text: string;
}

interface Events {
  session_start: { reason?: string };
  session_compact: object;
  session_shutdown: { reason?: string };
  before_agent_start: { prompt?: string };
  agent_settled: object;
  tool_call: { toolCallId: string; toolName: string; input: Record<string, unknown> };
  tool_result: { toolCallId: string; content: TextContent[]; structuredContent?: unknown };
}

export interface Pi {
  on<Name extends keyof Events>(name: Name, handler: (event: Events[Name], context: PiContext) => unknown): void;
  /** With the project's own settings merged in. */
  getSettings?(): { shellPath?: string };
  getAllTools?(): { name: string; sourceInfo?: { path: string } }[];
  registerTool(tool: {
    name: string;
    label: string;
    description: string;
    parameters: object;
    executionMode: "sequential";
    execute(
      id: string,
      input: Record<string, unknown>,
      signal: unknown,
      onUpdate: unknown,
      context: PiContext,
    ): Promise<{ content: TextContent[]; details: object }>;
  }): void;
  registerCommand(
    name: string,
    command: { description: string; handler(text: string, context: CommandContext): Promise<void> },
  ): void;
  sendUserMessage(text: string, options: { expandPromptTemplates: true }): void;
}
