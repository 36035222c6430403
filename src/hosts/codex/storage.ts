import type { Conversation, Storage } from "../../relocate/storage.ts";
import { CdshError } from "../../system/errors.ts";
import { isDirectory } from "../../system/files.ts";
import { isAbsolutePath } from "../../system/json.ts";
import { isWithin } from "../../system/paths.ts";
import { printable } from "../../system/text.ts";
import { cannotRelocate, codexHome, threadFacts } from "./rollouts.ts";

/** Finds conversations only to refuse them: Codex's databases hold byte offsets into the files that name the directory. */
export const storage: Storage = {
  title: "Codex",
  stagingRoot: codexHome,
  locate: async (id, hint) => hint ?? (await conversations(id)).find((found) => found.id === id)?.workspace ?? null,
  list: async (root) => (await conversations()).filter(({ workspace }) => isWithin(workspace, root)),
  inUse: () => null,
  describe: ({ to }) => {
    throw new CdshError(cannotRelocate(printable(to)));
  },
};

async function conversations(idEnding = ""): Promise<Conversation[]> {
  const folder = `${codexHome()}/sessions`;
  if (!isDirectory(folder)) return [];
  const found: Conversation[] = [];
  for (const name of new Bun.Glob("*/*/*/rollout-*.jsonl").scanSync(folder)) {
    if (!name.endsWith(`${idEnding}.jsonl`)) continue;
    const { id, cwd, parent_thread_id } = await threadFacts(`${folder}/${name}`);
    if (typeof id === "string" && isAbsolutePath(cwd) && !parent_thread_id) found.push({ id, workspace: cwd });
  }
  return found;
}
