import type { Command, Redirect, Redirection } from "unbash";
import { type Argument, expandValue, type Scope } from "./words.ts";

export function redirectsErrors(redirection: Redirection): boolean {
  if (redirection.type !== "Redirect") return false;
  const { operator, descriptor, target } = redirection;
  return (
    operator.startsWith("&") ||
    (descriptor?.type === "FileDescriptor" && descriptor.value === 2 && target?.value !== "1")
  );
}

/** To zsh, `>! FILE` writes FILE. The parser reads it as bash does, as writing a file named `!`. */
export function clobberedByZsh({ suffix }: Command): Redirect[] {
  return suffix.flatMap((each, at) => {
    const target = suffix[at + 1];
    return each.type === "Redirect" && each.target?.text === "!" && target?.type === "Word" ? { ...each, target } : [];
  });
}

/** The text of a here-document or here-string. */
export function inputOf(redirection: Redirection, scope: Scope): Argument | undefined {
  if (redirection.type === "HereDoc") return redirection.body.text;
  return redirection.type === "HereString" && redirection.target ? expandValue(redirection.target, scope) : undefined;
}
