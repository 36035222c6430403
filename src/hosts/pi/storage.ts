import { basename, dirname } from "node:path";
import { readSettings } from "../../install/json-settings.ts";
import { type HostSignature, programOf, runningOn, worksIn } from "../../relocate/presence.ts";
import { settingsByPath } from "../../relocate/project-data.ts";
import { listedOnce, onlyCopy, readEach, type Storage } from "../../relocate/storage.ts";
import { CdshError } from "../../system/errors.ts";
import { namesIn, stat } from "../../system/files.ts";
import { isAbsolutePath, type JsonObject, parseObject } from "../../system/json.ts";
import { firstLine } from "../../system/lines.ts";
import { printable } from "../../system/text.ts";
import { readSettingsText } from "../../system/user-files.ts";
import { expanded, piHome } from "./home.ts";

const HEADER_LIMIT = 1 << 20;
const NEWEST_FORMAT = 3;

interface StoredSession {
  file: string;
  header: JsonObject & { id: string; cwd: string };
  /** In bytes, without the newline. */
  headerLength: number;
}

const PI: HostSignature = {
  title: "pi",
  // pi sets its process title, which replaces the command line.
  isHost: (argv) => /^pi(-rpc)?$/.test(basename(programOf(argv)).trim()),
  homeOf: ({ env, directory }) => piHome(env, directory ?? "/"),
};

export const storage: Storage = {
  title: "pi",
  stagingRoot: () => customFolder() ?? piHome(),
  locate: (id) => findStored(id)?.header.cwd ?? null,
  list(root, onUnreadable) {
    // For a damaged file, only its folder's name tells which project it belongs to.
    const isNear = (file: string): boolean => basename(dirname(file)).startsWith(projectKey(root).slice(0, -1));
    const report = (error: unknown, file: string): unknown => (customFolder() || isNear(file)) && onUnreadable(error);
    return readEach(sessionFiles(), readStored, report).map(({ header }) => ({ id: header.id, workspace: header.cwd }));
  },
  projectData: (rename) => settingsByPath("pi: trust decisions", `${piHome()}/trust.json`, [], rename),
  // A pi with the extension says which conversation it has open. One without may have any of its own directory's.
  inUse: (route) => runningOn(piHome(), PI, worksIn(route)),
  describe({ id, to }) {
    const stored = findStored(id);
    if (stored === null) throw new CdshError(`pi has no stored conversation ${printable(id)}.`);
    const { file, header, headerLength } = stored;
    if (Number(header.version ?? 1) > NEWEST_FORMAT) {
      throw new CdshError(
        `${printable(file)} has format ${header.version}, which this cdsh does not know.\nUpgrade cdsh.`,
      );
    }
    const folder = customFolder() ?? `${piHome()}/sessions/${projectKey(to)}`;
    const head = Buffer.from(JSON.stringify({ ...header, cwd: to }));
    return {
      transfers: [
        { from: file, to: `${folder}/${basename(file)}`, rewrites: { [file]: { skip: headerLength, head } } },
      ],
    };
  },
};

export function projectKey(directory: string): string {
  return `--${directory.slice(1).replace(/[/\\:]/g, "-")}--`;
}

/** With a session folder of the user's choosing, all projects share it and only the header tells them apart. */
function customFolder(): string | null {
  const settings = readSettings(readSettingsText(`${piHome()}/settings.json`));
  const named = process.env.PI_CODING_AGENT_SESSION_DIR || settings.sessionDir;
  if (typeof named !== "string") return null;
  if (/^[/~]/.test(named)) return expanded(named, process.env, "/");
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

function findStored(id: string): StoredSession | null {
  // A file's name is TIME_ID.jsonl.
  const byName = listedOnce("pi", () => Map.groupBy(sessionFiles(), (file) => basename(file).replace(/^[^_]*_/, "")));
  const file = onlyCopy((byName.get(`${id}.jsonl`) ?? []).filter(stat));
  if (file === undefined) return null;
  const stored = readStored(file);
  if (stored.header.id === id) return stored;
  throw noHeader(file);
}

function noHeader(file: string): CdshError {
  return new CdshError(
    `${printable(file)} does not start with that conversation's header, within ${HEADER_LIMIT} bytes.`,
  );
}

function readStored(file: string): StoredSession {
  const line = firstLine(file, HEADER_LIMIT);
  const header = line && parseObject(line.toString());
  if (!line || header?.type !== "session" || typeof header.id !== "string" || !isAbsolutePath(header.cwd))
    throw noHeader(file);
  return { file, header: header as StoredSession["header"], headerLength: line.length };
}
