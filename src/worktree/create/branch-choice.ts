import type { BaseRecord } from "../../checkout/bases.ts";

export interface BranchStart {
  commit: string;
  /** The starting point, as the reply names it. */
  name: string;
  record: BaseRecord | null;
  /** The remote branch that the new one follows. */
  upstream?: string;
  /** More keys for the branch's section of git's configuration. */
  settings?: Record<string, string>;
}

export interface BranchChoice {
  branch: string;
  /** Where the branch starts. Null when it exists. */
  start: BranchStart | null;
  remarks: string[];
}
