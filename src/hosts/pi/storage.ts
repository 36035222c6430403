import { basename, dirname } from "node:path";
import { type FirstRecord, firstRecordOf, transferWithDirectory } from "../../adapter/transcripts.ts";
import { parseJsonSettings } from "../../install/json-settings.ts";
import { type HostSignature, programOf, runningOn, worksIn } from "../../relocate/host-processes.ts";
import { settingsByPath } from "../../relocate/project-data.ts";
import { cachedInBatch, onlyCopy, readEach, type Storage } from "../../relocate/storage.ts";
import { CdshError } from "../../system/errors.ts";
import { namesIn, stat } from "../../system/files.ts";
import { printable } from "../../system/text.ts";
import { readSettingsText } from "../../system/user-files.ts";
import { expandPath, piHome } from "./home.ts";

const HEADER_LIMIT = 1 << 20;
const NEWEST_FORMAT = 3;

const PI: HostSignature = {
  title: "pi",
  // pi sets its process title, which replaces the command line.
  isHost: (argv) => /^pi(-rpc)?$/.test(basename(programOf(argv)).trim()),
  homeOf: ({ env, directory }) => piHome(env, directory ?? "/"),
};

export const storage: Storage = {
  title: "pi",
  relocatesLive: true,
  stagingRoot: () => customFolder() ?? piHome(),
  locate: (id) => findStored(id)?.record.cwd ?? null,
  list(root, onUnreadable) {
    // For a damaged file, only its folder's name tells which project it belongs to.
    const isNear = (file: string): boolean => basename(dirname(file)).startsWith(projectKey(root).slice(0, -1));
    const report = (error: unknown, file: string): unknown => (customFolder() || isNear(file)) && onUnreadable(error);
    return readEach(sessionFiles(), readStored, report).map(({ record }) => ({
      id: String(record.id),
      workspace: record.cwd,
    }));
  },
  projectData: (rename) => settingsByPath("pi: trust decisions", `${piHome()}/trust.json`, [], rename),
  // With the extension, pi says which conversation it has open. Without it, that may be any in pi's directory.
  inUse: (route) => runningOn(piHome(), PI, worksIn(route)),
  describe({ id, to }) {
    const stored = findStored(id);
    if (stored === null) throw new CdshError(`pi has no stored conversation ${printable(id)}.`);
    const { file, record: header } = stored;
    if (Number(header.version ?? 1) > NEWEST_FORMAT) {
      throw new CdshError(
        `${printable(file)} has format ${header.version}, which this cdsh does not know.\nUpgrade cdsh.`,
      );
    }
    const folder = customFolder() ?? `${piHome()}/sessions/${projectKey(to)}`;
    return { transfers: [transferWithDirectory(stored, folder, to)] };
  },
};

export function projectKey(directory: string): string {
  return `--${directory.slice(1).replace(/[/\\:]/g, "-")}--`;
}

/** With a session folder of the user's choosing, all projects share it and only the header tells them apart. */
function customFolder(): string | null {
  const settings = parseJsonSettings(readSettingsText(`${piHome()}/settings.json`));
  const named = process.env.PI_CODING_AGENT_SESSION_DIR || settings.sessionDir;
  if (typeof named !== "string") return null;
  if (/^[/~]/.test(named)) return expandPath(named, process.env, "/");
  throw new CdshError(
    `pi keeps conversations in ${printable(named)} inside each project, which cdsh cannot relocate.\nUse an absolute sessionDir.`,
  );
}

function sessionFiles(): string[] {
  const root = `${piHome()}/sessions`;
  const custom = customFolder();
  const folders = custom ? [custom] : namesIn(root).map((name) => `${root}/${name}`);
  return folders.flatMap((folder) =>
    namesIn(folder).flatMap((name) => (name.endsWith(".jsonl") ? [`${folder}/${name}`] : [])),
  );
}

function findStored(id: string): FirstRecord | null {
  // A file's name is TIME_ID.jsonl.
  const byName = cachedInBatch("pi", () =>
    Map.groupBy(sessionFiles(), (file) => basename(file).replace(/^[^_]*_/, "")),
  );
  const file = onlyCopy((byName.get(`${id}.jsonl`) ?? []).filter(stat));
  if (file === undefined) return null;
  const stored = readStored(file);
  if (stored.record.id === id) return stored;
  throw noHeader(file);
}

function noHeader(file: string): CdshError {
  return new CdshError(
    `${printable(file)} does not start with that conversation's header, within ${HEADER_LIMIT} bytes.`,
  );
}

function readStored(file: string): FirstRecord {
  const first = firstRecordOf(file, HEADER_LIMIT);
  if (first?.record.type !== "session" || typeof first.record.id !== "string") throw noHeader(file);
  return first;
}
