import { basename, dirname } from "node:path";
import { type FirstRecord, firstRecordOf, transferWithDirectory } from "../../adapter/transcripts.ts";
import { runningOn, worksIn } from "../../relocate/host-processes.ts";
import { projectMemory, settingsByPath } from "../../relocate/project-data.ts";
import { renamedPath } from "../../relocate/records.ts";
import { cachedInBatch, onlyCopy, readEach, type Storage } from "../../relocate/storage.ts";
import { CdshError } from "../../system/errors.ts";
import { namesIn, stat } from "../../system/files.ts";
import { printable } from "../../system/text.ts";
import { projectFolder, QWEN, qwenHome } from "./home.ts";

// A conversation is chats/ID.jsonl in its project's folder. The `cwd` of its first line says whose it is.

const LINE_LIMIT = 64 << 20;

export const storage: Storage = {
  title: QWEN.title,
  sandbox: "optional",
  stagingRoot: () => dirname(projectsFolder()),
  locate(id) {
    const file = chatOf(id);
    return file === undefined ? null : firstRecord(file).record.cwd;
  },
  list(root, onUnreadable) {
    const files = chats().filter((file) => file.startsWith(projectFolder(root)));
    return readEach(files, (file) => ({ id: idOf(file), workspace: firstRecord(file).record.cwd }), onUnreadable);
  },
  inUse: (route) => runningOn(qwenHome(), QWEN, worksIn(route)),
  describe({ id, to }) {
    const file = chatOf(id) ?? "";
    const [source, target] = [dirname(dirname(file)), projectFolder(to)];
    const subagents = { from: `${source}/subagents/${id}`, to: `${target}/subagents/${id}` };
    const others = source !== target && stat(subagents.from) ? [subagents] : [];
    return { transfers: [transferWithDirectory(firstRecord(file), `${target}/chats`, to), ...others] };
  },
  projectData: (rename) => [
    ...rename.projects.flatMap((project) => {
      const [from, to] = [`${projectFolder(project)}/memory`, `${projectFolder(renamedPath(project, rename))}/memory`];
      return projectMemory("qwen", project, { from, to }, () => sharerOf(project));
    }),
    ...settingsByPath("qwen: trust decisions", `${qwenHome()}/trustedFolders.json`, [], rename),
  ],
};

const projectsFolder = (): string => dirname(projectFolder("/"));
const idOf = (file: string): string => basename(file).slice(0, -".jsonl".length);

function chats(): string[] {
  const projects = projectsFolder();
  return namesIn(projects).flatMap((key) => chatsIn(`${projects}/${key}`));
}

function chatsIn(folder: string): string[] {
  return namesIn(`${folder}/chats`).flatMap((name) => (/^[^.]+\.jsonl$/.test(name) ? `${folder}/chats/${name}` : []));
}

/** Another directory with a conversation in the same project folder, as `a-b` and `a/b` have. */
function sharerOf(project: string): string | undefined {
  const folder = projectFolder(project);
  return chatsIn(folder)
    .map((file) => firstRecordOf(file, LINE_LIMIT)?.record.cwd)
    .find((other) => other !== undefined && other !== project && projectFolder(other) === folder);
}

function chatOf(id: string): string | undefined {
  return onlyCopy((cachedInBatch("qwen", () => Map.groupBy(chats(), idOf)).get(id) ?? []).filter(stat));
}

function firstRecord(file: string): FirstRecord {
  const first = firstRecordOf(file, LINE_LIMIT);
  if (first) return first;
  throw new CdshError(`${printable(file)} does not say which directory it belongs to.`);
}
