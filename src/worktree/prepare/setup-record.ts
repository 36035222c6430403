import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { type Checkout, readSmallFile, trustedCheckoutAt } from "../../checkout/checkout.ts";
import { entriesOf } from "../../checkout/entries.ts";
import { headCommit } from "../../checkout/refs.ts";
import { isUntrusted } from "../../checkout/untrusted.ts";
import { pinPorts, portBlockOf } from "../../session/activity/ports.ts";
import { stateFolder } from "../../session/store/state-folder.ts";
import { writeAtomically } from "../../system/atomic.ts";
import { attempt, succeeds } from "../../system/errors.ts";
import { readText } from "../../system/files.ts";
import { parseObject } from "../../system/json.ts";
import { DAY_MS } from "../../system/time.ts";
import { lstatIn, pathIn } from "../names.ts";
import { editedLocalFiles, localFilesIn } from "./local-files.ts";
import { ensureWorkFolder, removeWorkFolder } from "./plan.ts";
import { setupReportFile } from "./unfinished.ts";

// The record that `cdsh.setup` has run in a worktree, and of what it left. It lasts until the teardown has run.
//
// It is kept in cdsh's state, which outlives the worktree. A file in the worktree's git directory holds its id, so it
// follows a move, and a later worktree at the same path does not inherit it. A sandbox can write neither, so the set-up
// leaves a report in the worktree, and the first process that can turns that into the record.

/** A larger local file is taken for data, not settings, and is not recorded. */
const FILE_SIZE_LIMIT = 1 << 20;
const REPORT_SIZE_LIMIT = 32 << 20;
const ORPHAN_LIFETIME_MS = 90 * DAY_MS;

const records = stateFolder("setups");

interface SetupReport {
  /** False in a repository that has only a teardown. */
  hasRun: boolean;
  /** The checkout that the local files and dependencies came from. */
  source: string | null;
  port: number;
  /** Every local file that the set-up left. */
  names: string[];
  /** The content of those that are small, as base64. */
  files: Record<string, string>;
  /** The files that the set-up left different from the source's. They may name the worktree's own database. */
  changed: string[];
}

export interface SetupRecord extends SetupReport {
  id: string;
  root: string;
  commonDirectory: string;
  commit: string;
}

/** Records the worktree as it is now. */
export function recordSetup(worktree: Checkout, source: string | null, hasRun: boolean): void {
  const { root } = worktree;
  const files: SetupReport["files"] = {};
  const names = localFilesIn(root, source);
  for (const name of names) {
    const entry = lstatIn(root, name);
    const content =
      entry?.isFile() && entry.size <= FILE_SIZE_LIMIT ? attempt(() => readFileSync(pathIn(root, name))) : null;
    if (content) files[name] = content.toString("base64");
  }
  // A sandbox may deny reading the source's files.
  const changed = hasRun ? (attempt(() => editedLocalFiles(source, root)) ?? Object.keys(files)) : [];
  const report: SetupReport = { hasRun, source, port: portBlockOf(root), names, files, changed };
  ensureWorkFolder(root);
  writeAtomically(setupReportFile(root), JSON.stringify(report), { durability: "none" });
  saveSetupReport(worktree);
}

export function setupOf(worktree: Checkout): SetupRecord | null {
  return saveSetupReport(worktree) ?? readRecord(idIn(worktree));
}

/** Turns the worktree's report, if it has one, into its record. Where that is denied, the report stays. */
export function saveSetupReport(worktree: Checkout): SetupRecord | null {
  const { root, commonDirectory } = worktree;
  const report = readReport(worktree);
  if (report === null) return null;
  const record = { ...report, id: crypto.randomUUID(), root, commonDirectory, commit: headCommit(worktree) ?? "" };
  succeeds(() => {
    writeFileSync(idFile(worktree), record.id);
    pinPorts(worktree, record.port);
    records.write(record.id, JSON.stringify(record));
    rmSync(setupReportFile(root));
    removeWorkFolder(root);
    const isOld = (id: string): boolean => Date.now() - (records.modifiedAt(id) ?? 0) > ORPHAN_LIFETIME_MS;
    orphanedSetups((each) => each.root === root || isOld(each.id)).forEach(forgetSetup);
  });
  return record;
}

export function forgetSetup({ id }: SetupRecord): void {
  records.remove(id);
}

/** The selected records whose worktrees went without their teardown. */
export function orphanedSetups(isSelected: (record: SetupRecord) => boolean): SetupRecord[] {
  return (attempt(() => records.names()) ?? [])
    .flatMap((id) => readRecord(id) ?? [])
    .filter((record) => isSelected(record) && !entriesOf(record.commonDirectory).map(idIn).includes(record.id));
}

/** `source`, if it is another checkout of this repository. It is checked since it is read from a file in the worktree. */
export function verifiedSource({ root, commonDirectory }: Checkout, source: unknown): string | null {
  const from = typeof source === "string" ? trustedCheckoutAt(source) : null;
  return from?.commonDirectory === commonDirectory && from.root !== root ? from.root : null;
}

function idFile({ gitDirectory }: Pick<Checkout, "gitDirectory">): string {
  return `${gitDirectory}/cdsh-setup`;
}

function idIn(entry: Pick<Checkout, "gitDirectory">): string {
  return readSmallFile(idFile(entry)) ?? "";
}

function readRecord(id: string): SetupRecord | null {
  const text = /^[\da-f-]{36}$/.test(id) ? attempt(() => records.read(id)) : null;
  return parseObject(text ?? "") as SetupRecord | null;
}

/** An agent can write the report, and cdsh later writes its files outside the sandbox. So only local files count. */
function readReport(worktree: Checkout): SetupReport | null {
  const { root } = worktree;
  const report = parseObject(attempt(() => readText(setupReportFile(root), REPORT_SIZE_LIMIT)) ?? "");
  if (!Array.isArray(report?.changed) || typeof report.port !== "number" || isUntrusted(worktree)) return null;
  const source = verifiedSource(worktree, report.source);
  const checkouts = source === null ? [root] : [root, source];
  const local = new Set(checkouts.flatMap((each) => attempt(() => localFilesIn(each, source)) ?? []));
  const files = Object.fromEntries(
    Object.entries(report.files ?? {}).filter(([name, content]) => local.has(name) && typeof content === "string"),
  );
  const changed = report.changed.filter((name) => Object.hasOwn(files, name));
  const names = [...local].filter((name) => Array.isArray(report.names) && report.names.includes(name));
  return { hasRun: report.hasRun === true, source, port: report.port, names, files, changed };
}
