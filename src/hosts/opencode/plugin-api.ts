// The part of OpenCode's plugin API that the plugin uses, as of OpenCode 1.19.5.

import type { PermissionRule, Permissions } from "./permissions.ts";

type Arguments = Record<string, unknown>;

export interface Instance {
  directory: string;
  /** The top of its checkout. */
  worktree: string;
  client: {
    postSessionIdPermissionsPermissionId(request: {
      path: { id: string; permissionID: string };
      body: { response: "once" };
    }): Promise<unknown>;
    app: { agents(): Promise<{ data?: { name: string; permission: PermissionRule[] }[] }> };
    session: {
      get(request: { path: { id: string } }): Promise<{ data?: OpenCodeSession }>;
      update(request: { path: { id: string }; body: Pick<OpenCodeSession, "metadata"> }): Promise<unknown>;
    };
  };
}

export interface OpenCodeSession {
  id: string;
  parentID?: string;
  title?: string;
  /** The session's own rules, which come after its agent's. */
  permission?: PermissionRule[];
  /** A fork gets a copy. */
  metadata?: { cdsh?: string };
}

export interface Part {
  id?: string;
  type: string;
  text?: string;
  synthetic?: boolean;
  sessionID?: string;
  messageID?: string;
  state?: { input: Arguments; metadata?: Arguments };
}

interface ToolCall {
  tool: string;
  sessionID: string;
  callID: string;
}

export interface EventProperties {
  sessionID?: string;
  info?: OpenCodeSession;
  /** The fields from here on belong to `permission.asked`. */
  id?: string;
  permission?: string;
  patterns?: string[];
}

export interface Hooks {
  config(config: {
    shell?: string;
    permission?: Permissions;
    agent?: Record<string, { permission?: Permissions } | undefined>;
    mcp?: Record<string, unknown>;
    command?: Record<string, { template: string; description: string }>;
  }): Promise<void>;
  event(input: { event: { type: string; properties: EventProperties } }): Promise<void>;
  dispose(): Promise<void>;
  tool: Record<
    string,
    { description: string; args: object; execute(input: Arguments, context: { sessionID: string }): Promise<string> }
  >;
  "tool.definition"(input: { toolID: string }, output: { jsonSchema?: object }): Promise<void>;
  "tool.execute.before"(call: ToolCall, output: { args: Arguments }): Promise<void>;
  "tool.execute.after"(call: ToolCall, result?: { output?: string; metadata?: Arguments }): Promise<void>;
  "experimental.chat.messages.transform"(input: object, output: { messages: { parts: Part[] }[] }): Promise<void>;
  "shell.env"(call: Partial<ToolCall>, output: { env: Record<string, string> }): Promise<void>;
  "chat.params"(input: { sessionID: string; message: { agent: string } }): Promise<void>;
  "chat.message"(input: { sessionID: string }, output: { message: { id: string }; parts: Part[] }): Promise<void>;
  "command.execute.before"(
    input: { command: string; sessionID: string; arguments: string },
    output: { parts: Part[] },
  ): Promise<void>;
}
