import { runningOn, worksIn } from "../../relocate/host-processes.ts";
import { settingsByPath } from "../../relocate/project-data.ts";
import { renamedPath } from "../../relocate/records.ts";
import {
  cachedInBatch,
  type ProjectData,
  readEach,
  type Storage,
  type StoredConversation,
  type TextEdit,
} from "../../relocate/storage.ts";
import { CdshError } from "../../system/errors.ts";
import { namesIn, stat } from "../../system/files.ts";
import { readRange } from "../../system/lines.ts";
import { isWithin } from "../../system/paths.ts";
import { printable } from "../../system/text.ts";
import { GEMINI, geminiHome } from "./home.ts";
import { markerFile, projectFolder, projects, slugFor, storageRoots } from "./projects.ts";

interface Chat extends StoredConversation {
  /** The entry of `storageRoots` that holds the chat. */
  root: string;
  slug: string;
  name: string;
}

type Project = Pick<Chat, "root" | "slug" | "workspace">;

const HEADER_LIMIT = 4096;
const ID_PREFIX_LENGTH = 8;
const PROJECT_FILES = /^(memory|checkpoints|checkpoint-.*\.json|logs\.json|shell_history)$/;

/** A conversation's folder alone says where it belongs, so its files move unchanged. */
export const storage: Storage = {
  title: GEMINI.title,
  sandbox: "optional",
  stagingRoot: geminiHome,

  locate(id, hint) {
    const places = chatsOf(id).map(({ workspace }) => workspace);
    if (hint !== null && places.includes(hint)) return hint;
    if (new Set(places).size < 2) return places[0] ?? null;
    throw new CdshError(
      `Gemini CLI has ${printable(id)} under both ${places.map(printable).join(" and ")}.\nRemove the copy that you do not want.`,
    );
  },

  list(root, onUnreadable) {
    const files = filesOf(allProjects().filter(({ workspace }) => isWithin(workspace, root)));
    return [...new Map(readEach(files, readChat, onUnreadable).map((chat) => [chat.id, chat])).values()];
  },

  inUse: (route) => runningOn(geminiHome(), GEMINI, worksIn(route)),

  describe({ id, from, to }) {
    // Gemini CLI trims a marker as it reads it, and would then take the folder for another project's.
    if (to !== to.trim())
      throw new CdshError(`Gemini CLI cannot file conversations under ${printable(to)}, which ends in a space.`);
    const all = chatsOf(id).filter(({ workspace }) => workspace === from);
    const root = all[0]?.root ?? geminiHome();
    const own = all.filter((chat) => chat.root === root);
    const name = fileNamePart(id);
    const sidePaths = [`chats/${name}`, name, `tool-outputs/session-${name}`];
    const paths = [
      ...own.map(({ slug, name: file }) => [slug, `chats/${file}`] as const),
      ...[...new Set(own.map(({ slug }) => slug))].flatMap((slug) => sidePaths.map((path) => [slug, path] as const)),
    ];
    const target = projectFolder(root, slugFor(to, root));
    const transfers = paths.map(([slug, path]) => ({
      from: `${projectFolder(root, slug)}/${path}`,
      to: `${target}/${path}`,
    }));
    return { transfers: transfers.filter((transfer) => stat(transfer.from) !== null) };
  },

  edits: (routes) =>
    routes.map(({ to, transfers }) => {
      const root = storageRoots().find((each) => isWithin(transfers[0]?.to ?? "", each));
      return markerEdit(root ?? geminiHome(), to);
    }),

  projectData: (rename) => [
    ...allProjects().flatMap((project) => projectFiles(project, renamedPath(project.workspace, rename))),
    ...settingsByPath("gemini: trust decisions", `${geminiHome()}/trustedFolders.json`, [], rename),
  ],
};

/** Writes the marker file that assigns a project folder to the directory `to`. */
function markerEdit(root: string, to: string): TextEdit {
  const apply = (text: string | null): string => {
    // Two new projects of one plan may want the same slug.
    if (text !== null && text.trim() !== to)
      throw new CdshError("another project has taken its folder.\nRun this again.");
    return text ?? to;
  };
  return { path: markerFile(root, slugFor(to, root)), apply };
}

function projectFiles({ root, slug, workspace }: Project, to: string): ProjectData[] {
  const folder = projectFolder(root, slug);
  const names = to === workspace ? [] : namesIn(folder).filter((name) => PROJECT_FILES.test(name));
  if (names.length === 0) return [];
  const what = `gemini: the memory, checkpoints and prompt history of ${printable(workspace)} move`;
  const files = names.map((name) => ({
    from: `${folder}/${name}`,
    to: `${projectFolder(root, slugFor(to, root))}/${name}`,
  }));
  return [{ what, edits: [markerEdit(root, to)], files }];
}

function allProjects(): Project[] {
  return storageRoots().flatMap((root) => projects(root).map(([slug, workspace]) => ({ root, slug, workspace })));
}

function filesOf(list: Project[]): Omit<Chat, "id">[] {
  return list.flatMap((project) =>
    namesIn(`${projectFolder(project.root, project.slug)}/chats`)
      .filter((name) => /^session-.*\.jsonl?$/.test(name))
      .sort()
      .map((name) => ({ ...project, name })),
  );
}

/** A chat's file name ends in only a prefix of the id, so the files that match are read to confirm it. */
function chatsOf(id: string): Chat[] {
  const ending = ({ name }: { name: string }): string => name.replace(/\.jsonl?$/, "").slice(-ID_PREFIX_LENGTH);
  const byEnding = cachedInBatch("gemini", () => Map.groupBy(filesOf(allProjects()), ending));
  const start = fileNamePart(id).slice(0, ID_PREFIX_LENGTH);
  const files = start.length === ID_PREFIX_LENGTH ? (byEnding.get(start) ?? []) : [...byEnding.values()].flat();
  return readEach(files, readChat).filter((chat) => chat.id === id);
}

/** Older files are one JSON object, with the id first as well. */
function readChat(file: Omit<Chat, "id">): Chat {
  const path = `${projectFolder(file.root, file.slug)}/chats/${file.name}`;
  const id = /^\s*\{\s*"sessionId":\s*"([^"\\]+)"/.exec(readRange(path, 0, HEADER_LIMIT))?.[1];
  if (id === undefined) throw new CdshError(`${printable(path)} does not start with a conversation's id.`);
  return { ...file, id };
}

function fileNamePart(id: string): string {
  return id.replace(/[^\w-]/g, "_");
}
