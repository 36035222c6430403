/** A cheap test that lets most scripts skip the parser. Quoting can split a name, as in `c\d`. */
export function mayHoldCd(script: string): boolean {
  const bare = script.replaceAll("\\\n", "").replaceAll("\\", "").replaceAll("'", "").replaceAll('"', "");
  // A pattern is compiled when it is first used, which costs more than these searches.
  return (bare.includes("cd") || bare.includes("pushd") || bare.includes("popd")) && /\b(cd|pushd|popd)\b/.test(bare);
}
