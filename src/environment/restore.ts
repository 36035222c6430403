import { shellQuote } from "../system/text.ts";
import { type Applied, difference, pathEntries, type VariableChanges } from "./source.ts";

/**
 * Returns the variables by which a shell sets the environment again after a start-up file, which may overwrite it.
 * CDSH_ENVIRONMENT holds the shell code. Each value has its own CDSH_ENVIRONMENT_<n>, as a variable's size is limited.
 * The start-up file's additions to PATH stay. `callersNames` are set by the caller for this call, and are left alone.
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
