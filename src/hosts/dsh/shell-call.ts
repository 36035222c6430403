import { bareCommand } from "../../adapter/bare-command.ts";
import type { Unwrap } from "../../adapter/contract.ts";
import { relayVariable } from "../../session/move/relay.ts";
import { parseObject } from "../../system/json.ts";
import { CALL_VARIABLE } from "./protocol.ts";

/** dsh wraps nothing round a command. What its plugin knows of the call comes in a variable, which is not passed on. */
export const unwrap: Unwrap = (command) => {
  const id = process.env.DSH_SESSION_ID;
  const { workdir, secret } = parseObject(process.env[CALL_VARIABLE] ?? "") ?? {};
  if (!id || typeof workdir !== "string") return null;
  const isForeground = typeof secret === "string";
  return {
    ...bareCommand({ id, host: "dsh" }, command),
    workdir,
    // Nobody reads a background job's output for moves.
    follow: isForeground ? undefined : "never",
    variables: { [CALL_VARIABLE]: null, CDSH_RELAY: isForeground ? relayVariable(secret) : null },
  };
};
