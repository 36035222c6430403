import type { ByteString } from "../../system/text.ts";
import type { Difference, Entry } from "../scan/entry.ts";
import { EMPTY } from "../store/contents.ts";
import { logSize, readRecords } from "./log.ts";
import { differencesOf } from "./record.ts";

// An editor saves a file in two steps: it empties or removes the file, then writes it. A checkpoint can fall between
// them. Both steps must be one change, or an undo of the save would leave an empty file.

/** The longest pause between the two steps of one save. */
const MAX_PAUSE_MS = 5000;
/** A first step is looked for in this much of the log's end, so that the cost does not grow with the log. */
const TAIL_BYTES = 64 << 10;

/** The files that the last checkpoint to list them found empty or missing, although no call had done that. */
export class UnfinishedSaves {
  private readonly root: string;
  private firstSteps: Map<ByteString, { id: number; at: number }> | undefined;

  constructor(root: string) {
    this.root = root;
  }

  /** The id of the change that holds the first step of the save that this difference finishes, if it finishes one. */
  finishedBy({ path, before, after }: Difference, changedAt: () => number): number | undefined {
    if (!hasNoContent(before) || after?.kind !== "file") return undefined;
    this.firstSteps ??= this.readFirstSteps();
    const firstStep = this.firstSteps.get(path);
    return firstStep && changedAt() < firstStep.at + MAX_PAUSE_MS ? firstStep.id : undefined;
  }

  private readFirstSteps(): Map<ByteString, { id: number; at: number }> {
    const firstSteps = new Map<ByteString, { id: number; at: number }>();
    for (const record of readRecords(this.root, Math.max(0, logSize(this.root) - TAIL_BYTES))) {
      const { id, at, call } = record;
      for (const { path, after } of differencesOf(record)) {
        if (call === null && id !== undefined && hasNoContent(after)) firstSteps.set(path, { id, at });
        else firstSteps.delete(path);
      }
    }
    return firstSteps;
  }
}

/** The size does not tell, since the first step can fall between a scan's `stat` and its read of the file. */
export function hasNoContent(entry: Entry | null): boolean {
  return entry === null || (entry.kind === "file" && (entry.content === EMPTY || entry.skipped === "unreadable"));
}
