import { loadConfig } from "../session/config.ts";
import { ID_VARIABLES } from "../session/identity.ts";
import { whyUserMustApprove } from "../session/move/consent.ts";
import type { Relocation } from "../session/store/record.ts";
import { readRecord, updateRecord } from "../session/store/store.ts";
import type { Session } from "../session/types.ts";
import { uniqueName } from "../system/atomic.ts";
import { CdshError } from "../system/errors.ts";
import { spawnDaemon } from "../system/spawn.ts";

// The states of an agent's request to relocate. Hooks load this file, so it imports little.

/** Queues a relocation as approved by the user. `requestId` is the request that they were shown, if there was one. */
export function queueForUser(id: string, target: string, requestId: string | null = null): void {
  updateRecord(id, (record) => {
    if (requestId !== null && record.relocation?.requestId !== requestId) throw requestChanged();
    const relocation: Relocation = {
      target,
      state: "queued",
      error: null,
      requestId: requestId ?? uniqueName(),
      approvedBy: "user",
    };
    return { ...record, relocation: target === record.workspace ? null : relocation };
  });
}

/** Changes a request, or clears it when `change` is null. Returns false if it is no longer the session's request. */
export function amendRequest(id: string, requestId: string, change: Partial<Relocation> | null): boolean {
  let isCurrent = false;
  updateRecord(id, (record) => {
    if (record.relocation?.requestId !== requestId) return record;
    isCurrent = true;
    return { ...record, relocation: change && { ...record.relocation, ...change } };
  });
  return isCurrent;
}

/**
 * Returns the queued request, if its approval still holds. An approval that only the agent reported is checked again,
 * since a guard or the `consent` setting may have been set since. If it fails, the request goes back to the user.
 */
export function agreedRequest(id: string): Relocation | null {
  const record = readRecord(id);
  const request = record?.relocation;
  if (!record || request?.state !== "queued") return null;
  if (request.approvedBy === "user" || whyUserMustApprove(record, request.target, loadConfig()) === null)
    return request;
  amendRequest(id, request.requestId, { state: "awaiting-user", approvedBy: null });
  return null;
}

export function requestChanged(): CdshError {
  return new CdshError(
    "the request has changed since it was shown, so nothing was done.\nRun `cdsh relocate` to see it.",
  );
}

const EXIT_WAIT_SECONDS = 60;

/**
 * For the hook that a host calls as it closes a conversation. If a relocation is queued, leaves one process behind that
 * carries it out once the host has gone, and gives up after a minute; `relocate` and `doctor` pick up the rest.
 */
export function relocateAfterExit({ record }: Session): void {
  if (record.relocation?.state !== "queued") return;
  const env: typeof process.env = { ...process.env, CDSH_INSIDE: undefined };
  for (const [variable] of ID_VARIABLES) delete env[variable];
  const command = [process.execPath, "turn", "settle", `--session=${record.id}`, `--wait=${EXIT_WAIT_SECONDS}`];
  spawnDaemon(command, { env });
}
