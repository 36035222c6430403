import { shellQuote } from "../system/text.ts";
import { type Applied, type Changes, difference, entriesOf } from "./source.ts";

/**
 * A start-up file may overwrite PATH or anything else. These variables hold shell code, in CDSH_ENVIRONMENT, that sets
 * the environment again after it, and the values, one in each, since a variable's length is limited. What that file
 * has added to PATH stays. `own` are the variables that the caller has set for this call.
 */
export function restoringVariables({ inherited, bare, loaded }: Applied, own: string[]): Changes {
  const changes = Object.entries({ ...difference(inherited, loaded), ...difference(bare, loaded) });
  const carried: Changes = {};
  const statements = changes
    .filter(([name]) => name !== "PATH" && !own.includes(name) && /^[A-Za-z_]\w*$/.test(name))
    .map(([name, value], index) => {
      if (value === null) return `unset ${name}`;
      carried[`CDSH_ENVIRONMENT_${index}`] = value;
      return `export ${name}="$CDSH_ENVIRONMENT_${index}"`;
    });
  const beyond = (path: string | undefined, other: string | undefined): string[] =>
    entriesOf(path).filter((entry) => !entriesOf(other).includes(entry));
  const [added, dropped] = [beyond(loaded.PATH, bare.PATH), beyond(inherited.PATH, loaded.PATH)];
  const path = [
    `__cdsh_rest=$PATH:; PATH=${shellQuote(added.join(":"))}`,
    'while [ -n "$__cdsh_rest" ]; do __cdsh_one=${__cdsh_rest%%:*}; __cdsh_rest=${__cdsh_rest#*:}',
    `case ${shellQuote(`:${[...added, ...dropped].join(":")}:`)} in *:"$__cdsh_one":*) ;; *) PATH=\${PATH:+$PATH:}$__cdsh_one;; esac`,
    "done; export PATH; unset __cdsh_rest __cdsh_one",
  ];
  const touchesPath = added.length + dropped.length > 0 && !own.includes("PATH");
  const code = [
    ...statements,
    ...(touchesPath ? path : []),
    `unset CDSH_ENVIRONMENT ${Object.keys(carried).join(" ")}`,
  ];
  return { ...carried, CDSH_ENVIRONMENT: code.join("\n") };
}
