import { shellQuote } from "../system/text.ts";
import { type Applied, difference, pathEntries, type VariableChanges } from "./source.ts";

/**
 * A start-up file may overwrite PATH or anything else. These variables hold shell code, in CDSH_ENVIRONMENT, that sets
 * the environment again after it, and the values, one in each, since a variable's length is limited. What that file
 * has added to PATH stays. `callersNames` are the variables that the caller has set for this call.
 */
export function restoringVariables({ inherited, bare, loaded }: Applied, callersNames: string[]): VariableChanges {
  const changes = Object.entries({ ...difference(inherited, loaded), ...difference(bare, loaded) });
  const valueVariables: VariableChanges = {};
  const statements = changes
    .filter(([name]) => name !== "PATH" && !callersNames.includes(name) && /^[A-Za-z_]\w*$/.test(name))
    .map(([name, value], index) => {
      if (value === null) return `unset ${name}`;
      valueVariables[`CDSH_ENVIRONMENT_${index}`] = value;
      return `export ${name}="$CDSH_ENVIRONMENT_${index}"`;
    });
  const entriesOnlyIn = (path: string | undefined, other: string | undefined): string[] =>
    pathEntries(path).filter((entry) => !pathEntries(other).includes(entry));
  const added = entriesOnlyIn(loaded.PATH, bare.PATH);
  const dropped = entriesOnlyIn(inherited.PATH, loaded.PATH);
  const pathStatements = [
    `__cdsh_rest=$PATH:; PATH=${shellQuote(added.join(":"))}`,
    'while [ -n "$__cdsh_rest" ]; do __cdsh_one=${__cdsh_rest%%:*}; __cdsh_rest=${__cdsh_rest#*:}',
    `case ${shellQuote(`:${[...added, ...dropped].join(":")}:`)} in *:"$__cdsh_one":*) ;; *) PATH=\${PATH:+$PATH:}$__cdsh_one;; esac`,
    "done; export PATH; unset __cdsh_rest __cdsh_one",
  ];
  const touchesPath = added.length + dropped.length > 0 && !callersNames.includes("PATH");
  const code = [
    ...statements,
    ...(touchesPath ? pathStatements : []),
    `unset CDSH_ENVIRONMENT ${Object.keys(valueVariables).join(" ")}`,
  ];
  return { ...valueVariables, CDSH_ENVIRONMENT: code.join("\n") };
}
