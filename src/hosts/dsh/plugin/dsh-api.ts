// The part of dsh that the plugin uses, as of 0.1.0-rc.8, with what later versions have in its place. What is marked
// private is checked before it is touched.

export interface Header {
  id: string;
  cwd?: string;
  parentSession?: string;
  origin?: string;
}

export interface SessionEvent {
  type: string;
  seq: number;
  data?: { title?: string };
}

export function eventsOf(session: DshSession): readonly SessionEvent[] {
  return session.snapshotEvents?.() ?? session.events ?? [];
}

export interface DshSession {
  header: Header;
  events?: readonly SessionEvent[];
  /** In place of `events`, in later versions. */
  snapshotEvents?(): readonly SessionEvent[];
  /** The events that the model still reads. */
  surface?: { nodes: readonly number[] };
}

export interface Message {
  id: string;
  source: { kind: string; plugin?: string; sections?: { name: string; text: string }[] };
}

export interface Agent {
  session: DshSession;
  status: string;
  /** Throws unless the agent is idle. New prompts wait until the job is done. */
  runMaintenance<Result>(job: () => Promise<Result>): Promise<Result>;
}

export interface Execution {
  name: string;
  callId?: string;
  agent?: Agent;
  arguments: Record<string, unknown>;
}

export interface ToolResult {
  isError: boolean;
  value?: unknown;
}

export interface Workspace {
  sessionIds: string[];
  attachSession(id: string): Promise<void>;
  detachSession(id: string): Promise<void>;
}

export interface Table {
  get(id: string): Record<string, object> | undefined;
  put(id: string, row: object): Promise<unknown>;
}

export interface Services {
  sessions: { list(): DshSession[]; flush(session: DshSession): Promise<void> };
  workspaceRegistry: { list(): Workspace[]; create(path: string): Promise<Workspace> };
  sessionPersistence: {
    locate(header: Header): { kind: string; path: string } | undefined;
    /** Private. */
    coordinator: {
      states: Map<string, { meta: Header }>;
      preparations?: { invalidate?(id: string): void };
      serialize<Result>(id: string, operation: () => Promise<Result>): Promise<Result>;
    };
  };
  /** From 0.2.1. */
  workingDirectory: { get(session: DshSession): string; set(agent: Agent, path: string): Promise<string> };
  /** `table` is private in both. */
  messageFeedback: { table: Table };
  sessionProjectionCache: { table: Table };
}

interface Events {
  /** Later versions stop at the first listener that returns a value. */
  "agent/created"(event: { agent: Agent }): undefined;
  "agent/disposed"(event: { agent: Agent }): unknown;
  "agent/status"(event: { agent: Agent; status: string }): unknown;
  /** `messages` are about to be added to the conversation. A step that is rejected has none. */
  "agent/pre-step"(event: { agent: Agent }, next: () => Promise<{ messages?: Message[] }>): Promise<unknown>;
  "tools/execute"(execution: Execution, next: () => Promise<ToolResult>): Promise<ToolResult>;
  "system-prompt/assemble"(
    assembly: { variables: Record<string, string> },
    context: { agent?: Agent },
    next: () => Promise<unknown>,
  ): Promise<unknown>;
}

export interface DshContext {
  on<Name extends keyof Events>(name: Name, listener: Events[Name]): void;
  get<Name extends keyof Services>(name: Name): Services[Name] | undefined;
  /** Runs `use` once the services exist, which in some profiles is never. */
  inject(services: string[], use: (context: DshContext) => void): void;
  effect(start: () => () => unknown): void;
  logger: { warn(message: string): void };
  tools: {
    register(tool: object): void;
    get(name: string, agent?: Agent): { parameters?: { properties?: Record<string, unknown> } } | undefined;
  };
  systemPrompt: {
    variable(name: string, value: () => string): void;
    context(entry: { name: string; order: number; text: string }): void;
  };
  shellEnv: {
    register(contributor: {
      name: string;
      variables: Record<string, { description: string }>;
      resolve(execution: Execution): Record<string, string>;
    }): void;
  };
  commands: {
    register(command: {
      name: string;
      description: string;
      input: { hint: string };
      handler(call: { agent: Agent; rawInput: string }): Promise<{ kind: "success" | "error"; text: string }>;
    }): void;
  };
}
