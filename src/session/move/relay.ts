import { fstatSync, statSync } from "node:fs";
import { linkTarget } from "../../system/files.ts";
import { isLinux } from "../../system/libc.ts";
import { writeTo } from "../../system/stdio.ts";
import { CALL_VARIABLES } from "../identity.ts";
import type { Move, SessionRecord } from "../store/record.ts";
import { parseMove } from "./rules.ts";

// Inside a host's sandbox cdsh's state is not writable, so a move is relayed: the command prints a line (a report), and
// the hook after the call saves it. The adapter makes a secret for each call, and a report counts only when it is signed
// with that secret, so ordinary output cannot forge one.

export const REPORT_START = "cdsh-move ";
/** Opens the short form of the line, for a host whose rules allow only `echo`. The secret and the directory follow. */
export const ECHO_START = "cdsh-at ";

const RELAY_LINE = /cdsh-move ([0-9a-f]{32}) ([\w-]+)\r?\n?/g;

/** The value of CDSH_RELAY: the secret, then the streams that the host reads. Call it before any redirection. */
export function relayVariable(secret: string): string {
  return [secret, streamName(1), streamName(2)].filter(Boolean).join("\n");
}

/** The secret that the adapter gave this call, if it wants moves relayed. */
export function relaySecret(record: SessionRecord): string | undefined {
  const callId = CALL_VARIABLES.map((name) => process.env[name]).find(Boolean);
  return process.env.CDSH_RELAY?.split("\n")[0] || (callId && callSecret(record, callId));
}

/** Derives a call's secret from its id, for a host whose hook cannot set a variable, but whose command gets that id. */
export function callSecret({ adapter: { relayKey } }: SessionRecord, callId: string): string | undefined {
  return typeof relayKey === "string" ? signature(relayKey, callId).slice(0, 16) : undefined;
}

/** A move that carries only its directory, which is all that a host's own shell can report. */
export function bareMove(directory: string): Move {
  return { id: "", to: { directory, checkout: null }, defaultDirectory: null, call: null, relocate: null };
}

/** Prints a move for the host's hook to find. False when neither stderr nor stdout still leads to the host. */
export function relayMove(secret: string, move: Move): boolean {
  const descriptor = [2, 1].find(reachesHost);
  if (descriptor === undefined) return false;
  const payload = Buffer.from(JSON.stringify(move)).toString("base64url");
  // The model reads the line too, so a move that is only a directory takes the short form.
  const isBare = move.id === "" && !/[\p{Cc}\u2028\u2029]/u.test(move.to.directory);
  const line = isBare
    ? `${ECHO_START}${secret} ${move.to.directory}`
    : `${REPORT_START}${signature(secret, payload)} ${payload}`;
  writeTo(descriptor, `${line}\n`);
  return true;
}

function reachesHost(descriptor: number): boolean {
  // The runtime opens /dev/null in place of a closed stream.
  const stream = fstatSync(descriptor);
  if (stream.isCharacterDevice() && stream.rdev === statSync("/dev/null").rdev) return false;
  const hostStreams = process.env.CDSH_RELAY?.split("\n").slice(1) ?? [];
  // Where the hook cannot set a variable, all that is known of the host's streams is that they are no files.
  return hostStreams.length > 0 ? hostStreams.includes(streamName(descriptor) ?? "") : !stream.isFile();
}

/** Identifies the pipe, terminal or file that a descriptor leads to. `mode >> 12` is its file type. */
function streamName(descriptor: number): string | null {
  if (isLinux) return linkTarget(`/proc/self/fd/${descriptor}`);
  const { dev, ino, mode } = fstatSync(descriptor);
  return `${dev}:${ino}:${mode >> 12}`;
}

/** The moves in a call's output, and the output without them. */
export function extractMoves(secret: string, output: string): { moves: Move[]; output: string } {
  const moves: Move[] = [];
  const withoutSigned = output.replace(RELAY_LINE, (line, signed: string, payload: string) => {
    const move = signed === signature(secret, payload) ? parseMove(Buffer.from(payload, "base64url").toString()) : null;
    if (move) moves.push(move);
    return move ? "" : line;
  });
  const withoutReports = withoutSigned.replace(
    new RegExp(`${ECHO_START}${secret.replace(/\W/g, ".")} (/.*)\\n?`, "g"),
    (_, directory: string) => {
      moves.push(bareMove(directory));
      return "";
    },
  );
  return { moves, output: withoutReports };
}

function signature(secret: string, payload: string): string {
  return new Bun.CryptoHasher("sha256", secret).update(payload).digest("hex").slice(0, 32);
}
