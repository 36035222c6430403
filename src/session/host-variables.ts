/** The variables that a host sets for its commands. */
export interface HostVariables {
  name: string;
  /** Holds the conversation's id. */
  sessionVariable?: string;
  /** Holds the id of the tool call, as the host's hooks get it. */
  callVariable?: string;
}

/** Where an id comes from, in order, and the host that sets it. */
export const ID_VARIABLES: [variable: string, host: string | null][] = [
  ["CDSH_SESSION", null],
  ["CDSH_RUN_SESSION", null],
];

export const CALL_VARIABLES: string[] = [];

export function addHostVariables({ name, sessionVariable, callVariable }: HostVariables): void {
  if (sessionVariable) ID_VARIABLES.splice(-1, 0, [sessionVariable, name]);
  if (callVariable) CALL_VARIABLES.push(callVariable);
}
