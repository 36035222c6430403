import { dirname } from "node:path";

const EXTRAS = `${process.env.CDSH_LAB}/extras`;

/** fish or pwsh: the system's, or the one that tests/hosts-live/setup.js installs. */
export function extraProgram(name) {
  return Bun.which(name, { PATH: `${EXTRAS}/bin:${process.env.PATH}` });
}

export const PWSH_VARIABLES = {
  ...(dirname(extraProgram("pwsh") ?? "/") === `${EXTRAS}/bin` && { DOTNET_ROOT: `${EXTRAS}/lib/dotnet` }),
  DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: "1",
  POWERSHELL_TELEMETRY_OPTOUT: "1",
  POWERSHELL_UPDATECHECK: "Off",
};
