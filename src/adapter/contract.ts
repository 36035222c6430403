import type { HookHandler, Host } from "../install/contract.ts";
import type { Storage } from "../relocate/storage.ts";
import type { HostVariables } from "../session/host-variables.ts";
import type { ShellCaller } from "./host-command.ts";

/** One host in `hosts/index.ts`. Each part is loaded only when it is needed. */
export interface HostEntry extends HostVariables {
  /** For a host that calls the shell in a way of its own. */
  shell?: ShellCaller;
  adapter(): Promise<{ handleHook: HookHandler }>;
  install(): Promise<{ installer: Host }>;
  storage(): Promise<{ storage: Storage }>;
}
