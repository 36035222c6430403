import type { Call } from "../call/call.ts";
import type { Tool, ToolTable } from "../call/tool-call.ts";
import type { Checkout } from "../checkout/checkout.ts";
import type { Access } from "../guard/check.ts";
import type { DenialReader } from "../guard/host-denials.ts";
import type { Installer } from "../install/contract.ts";
import type { Storage } from "../relocate/storage.ts";
import type { Config, Follow } from "../session/config.ts";
import type { HostVariables } from "../session/identity.ts";
import type { Opening, Session } from "../session/types.ts";
import type { JsonObject } from "../system/json.ts";
import type { Variables } from "../system/replace-process.ts";
import type { ByteString } from "../system/text.ts";
import type { Answer, Awaitable, Caller, HostEvent, ToolCall } from "./event.ts";
import type { HookOrder, PendingCall } from "./tools/pending-calls.ts";

// What a host (the agent program that calls cdsh) supplies, and what the engine in this folder hands to it.
// A host's `root` is the directory that it starts its calls in. The `notice` tells the model where the session works.

/** A host in `hosts/index.ts`. Each part is loaded only when it is needed. */
export interface HostEntry extends HostVariables {
  /** For a host whose calls of the shell must be recognised and unwrapped. */
  shell?: ShellCaller;
  /** For a host to which `cdsh run` adds options or variables. */
  launch?(): Promise<Launcher>;
  /** For a host whose calls start a process of their own, `cdsh --cdsh-helper HOST ARG...`. */
  helper?(): Promise<{ runHelper(args: string[]): Promise<never> }>;
  /** The host's arguments for resuming a conversation. `byId` goes before the id; `unknown` is for an unknown id. */
  resume: { byId?: string; unknown: string };
  adapter(): Promise<{ adapter: Adapter }>;
  install(): Promise<{ installer: Installer }>;
  storage(): Promise<{ storage: Storage }>;
}

export interface Launcher {
  launchOptions(launch: Launch): string[];
  launchVariables?(launch: Launch): Variables;
  /** Of the worktree `folders`, those that the host can be given at its start. `words` is its command line. */
  acceptedFolders?(folders: string[], words: string[]): string[];
}

/** A start of a host by `cdsh run`. */
export interface Launch {
  /** The host's command line. */
  words: string[];
  /** The user has given the session a name. */
  isNamed: boolean;
  isFenced: boolean;
  /** With `worktrees = true`: the checkout that the host starts in, and the folders of its repository's worktrees. */
  worktrees: { checkout: Checkout; folders: string[] } | null;
}

/** A host's wire format and its tools. The optional members are for what only some hosts do. */
export interface Adapter {
  name: string;
  title: string;
  tools: ToolTable;
  /** The tools that follow the session, as the notice names them. */
  toolsInNotice: string;
  /** Null for a payload that needs no answer. */
  decode(payload: JsonObject): HostEvent | null;
  encode(answer: Answer, payload: JsonObject): Awaitable<JsonObject | null>;

  /** Answers a message that is no event, such as a step of a live relocation. Undefined for any other. */
  answerOtherMessage?(payload: JsonObject): Promise<JsonObject> | undefined;
  /** For what this host alone does at an event. `next` is the engine's own handling. */
  aroundEvent?(event: HostEvent, next: () => Promise<Answer>): Promise<Answer>;
  /** For what this host alone does before a call of a tool in its table. `next` gives the engine's own changes. */
  aroundCall?(context: CallContext, tool: Tool, next: () => Promise<CallChanges>): Promise<CallChanges>;
  /** Set where two conversations can have a subagent of the same id. */
  subagentIds?: "per-conversation";
  /** Extra sentences for the notice. The session is in `directory`; the host resolves paths from `hostDirectory`. */
  addToNotice?(directory: string, hostDirectory: string): string[];
  /** Why commands do not pass through cdsh, with the remedy on a second line. Null when they do. */
  shellFault?(): string | null;
  /** Makes a command start in the session's directory, for a host where filling in the workdir is not enough. */
  placeCommand?(command: CommandCall): Awaitable<CallChanges>;
  /** The path that the model meant, for a host with a syntax such as `@file`. The result may be relative. */
  readPath?(given: string, call: CallContext, access: Access): string;
  /** An absolute path, written so that the host opens exactly that. */
  writePath?(path: string, call: CallContext, access: Access): string;
  /** Further changes to a search's arguments, once its path has been resolved against the session's directory. */
  placeSearch?(call: CallContext, path: string): JsonObject;
  /** Corrects or adds to a call's result before the model reads it. */
  amendResult?(call: CallContext, result: unknown, startedIn: string): Awaitable<Pick<Answer, "result" | "context">>;
  /** The settings of the user's other hooks, as text, for a host where those can replace cdsh's rewrite of a call. */
  hookSettings?(root: string, tool: string): string;
  /** Turns on the proofs of lost-rewrite.ts. Set only if `hookSettings` is empty while the user has no other hook. */
  hookOrder?: HookOrder;
  /** The message that tells the user that a relocation to `target` has to wait until the host exits. */
  describeQueued?(target: string): string;
  /** With `worktrees = true`, lets the running host into the worktrees of the repository around `root`. */
  grantWorktrees?(root: string): Promise<void>;
  /** The host's rules that deny paths. The engine makes them hold in the repository's other checkouts. */
  denials?: DenialReader;
  /** For a denial that hides files from searches: the tool that prints their lines, and its argument for a glob. */
  contentSearch?: { tool: string; filter: string };
  /** The host can write only in its project, and so not in the folder where cdsh makes worktrees. */
  writesOnlyInProject?(): boolean;
  /** The host's own title for a conversation, where its events do not carry that. */
  titleOf?(caller: Caller): string | undefined;
  /** The paths where the host keeps its plans and memory, which a fence leaves writable. */
  notes?(workspace: string): string[];
}

/** A tool call, with all that the engine knows of it. */
export interface CallContext {
  adapter: Adapter;
  event: HostEvent;
  call: ToolCall;
  session: Session;
  config: Config;
  /** The session has a guard or a fence, which limit the paths that it may use. */
  isGuarded: boolean;
  /** What the host itself would resolve this call's relative paths against. */
  hostDirectory: string;
  /** The session's directory, or null when it is broken. */
  directory: string | null;
  /** Returns `directory`, or throws the reason why it is broken. */
  requireDirectory(): string;
  /** The session's record is damaged, and `session` is a temporary substitute. */
  isDamaged: boolean;
}

export interface CommandCall extends CallContext {
  /** The command as the model sent it. */
  text: string;
  /** The same command, parsed, with the directory that it starts in. */
  start: Call;
  /** The call's own workdir, made absolute. */
  workdir: string | null;
  /** The arguments that the engine would change, if the host had no `placeCommand`. */
  changes: JsonObject;
}

/** What is changed in a call before it runs. */
export interface CallChanges extends Pick<Answer, "changes" | "variables" | "context"> {
  /** What to store for the hook after the call. */
  pending?: PendingCall;
  /** The programs in the command that could write. */
  writers?: string[];
  /** Messages about the call, such as warnings. Set once the call has been judged and has its checkpoint. */
  remarks?: string[];
}

/** A command that works in another checkout without moving the session, as `cd OTHER_CHECKOUT && make` does. */
export interface CheckoutVisit {
  from: string;
  /** The command moves the session after all, if it succeeds. */
  endsInCd: boolean;
}

/** The agent's command, taken out of the script that its host wraps it in. */
export interface HostCommand {
  identity: Opening;
  command: ByteString;
  /** The whole script again, around the command as the shell is to get it. */
  wrap(command: string, visit?: CheckoutVisit): string;
  /** The host would stay wherever a `cd` leads, but `cd OTHER_CHECKOUT && ...` must not move the session. */
  returnsFromVisit: boolean;
  /** The call's own workdir, in place of the process directory. "." says that it has none. */
  workdir?: string;
  /** In place of the configured mode. With `host`, the host sees the move itself, and its hook records it. */
  follow?: Follow | "host";
  /** Set when the command runs in a subshell: the exit trap that the host gives that. */
  subshellTrap?: string;
  /** The wrapper defines the user's functions, any of which could change directory. */
  hasFunctions: boolean;
  /** The real shell gets its own path as its name, so that its error messages do not name cdsh's link. */
  hidesLinkName: boolean;
  variables?: Variables;
  /** The paths that the wrapper itself must reach. Called only when the command runs under a guard. */
  ownFiles?(): Awaitable<{ read: string[]; write: string[] }>;
}

/**
 * Finds the agent's command in a host's script. Returns `untouched` for the host's own work, which goes straight to the
 * real shell, `hookOf` for a script that only starts `cdsh hook HOST`, and null if another program called.
 */
export type Unwrap = (script: ByteString) => Awaitable<HostCommand | "untouched" | { hookOf: string } | null>;

export interface ShellCaller {
  /** Environment variables, one of which must be set for `unwrap` to be tried. Any program may inherit them. */
  marks: string[];
  load(): Promise<{ unwrap: Unwrap }>;
}
