import { isObject } from "../system/json.ts";
import { shellQuote } from "../system/text.ts";
import type { Links } from "./contract.ts";
import { withListItem, withoutListItems } from "./json-settings.ts";

// Claude Code, Codex and Gemini CLI lay their hooks out alike: hooks.EVENT is a list of {matcher, hooks}.

/** Each event, with its matcher or null for none. */
export type HookEvents = Record<string, string | null>;

/**
 * `failure` is the exit code that the host sees when cdsh is missing or crashes, which decides what is blocked, or a
 * `{ ...; }` group that chooses one.
 */
export function withHooks(
  text: string | null,
  host: string,
  links: Links,
  events: HookEvents,
  failure?: number | string,
): string | null {
  const onFailure = typeof failure === "number" ? `exit ${failure}` : failure;
  const command = `${shellQuote(links.cdsh)} hook ${host}${onFailure === undefined ? "" : ` || ${onFailure}`}`;
  const hooks = [{ type: "command", command }];
  return Object.entries(events).reduce<string | null>(
    (result, [event, matcher]) =>
      withListItem(result, ["hooks", event], matcher === null ? { hooks } : { matcher, hooks }, callsCdsh(host)),
    text,
  );
}

export function withoutHooks(text: string | null, host: string, events: HookEvents): string | null {
  return Object.keys(events).reduce(
    (result, event) => withoutListItems(result, ["hooks", event], callsCdsh(host)),
    text,
  );
}

/** A group that the user has added a hook to is theirs. */
export function callsCdsh(host: string): (group: unknown) => boolean {
  const ours = new RegExp(`/cdsh'? hook ${host}( \\|\\| (exit \\d|\\{ .*; \\}))?$`, "s");
  return (group) =>
    isObject(group) &&
    Array.isArray(group.hooks) &&
    group.hooks.length === 1 &&
    ours.test(String(group.hooks[0]?.command));
}
