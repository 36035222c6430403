import { shellQuote } from "../system/text.ts";
import type { Applied } from "./apply.ts";
import { difference, entriesOf } from "./source.ts";

/**
 * Shell code that sets the environment again after a start-up file, which may have overwritten PATH or anything else.
 * What that file has added to PATH stays. `own` are the variables that the caller has set for this call.
 */
export function restoringCode({ inherited, bare, loaded }: Applied, own: string[]): string {
  const changes = Object.entries({ ...difference(inherited, loaded), ...difference(bare, loaded) });
  const statements = changes
    .filter(([name]) => name !== "PATH" && !own.includes(name) && /^[A-Za-z_]\w*$/.test(name))
    .map(([name, value]) => (value === null ? `unset ${name}` : `export ${name}=${shellQuote(value)}`));
  const beyondBare = (path?: string): string[] =>
    entriesOf(path).filter((entry) => !entriesOf(bare.PATH).includes(entry));
  const [added, dropped] = [beyondBare(loaded.PATH), beyondBare(inherited.PATH)];
  const path = [
    `__cdsh_rest=$PATH:; PATH=${shellQuote(added.join(":"))}`,
    'while [ -n "$__cdsh_rest" ]; do __cdsh_one=${__cdsh_rest%%:*}; __cdsh_rest=${__cdsh_rest#*:}',
    `case ${shellQuote(`:${[...added, ...dropped].join(":")}:`)} in *:"$__cdsh_one":*) ;; *) PATH=\${PATH:+$PATH:}$__cdsh_one;; esac`,
    "done; export PATH; unset __cdsh_rest __cdsh_one",
  ];
  const touchesPath = added.length + dropped.length > 0 && !own.includes("PATH");
  return [...statements, ...(touchesPath ? path : [])].join("\n");
}
