import { runningOn } from "../../relocate/presence.ts";
import type { Conversation, Storage } from "../../relocate/storage.ts";
import { CdshError } from "../../system/errors.ts";
import { factsOf, namesIn } from "../../system/files.ts";
import { isWithin } from "../../system/paths.ts";
import { printable } from "../../system/text.ts";
import { geminiHome } from "./names.ts";
import { GEMINI } from "./process.ts";
import { markerFile, projectFolder, projects, slugFor } from "./projects.ts";

interface Chat extends Conversation {
  slug: string;
  name: string;
}

const HEADER_LIMIT = 4096;

/** A conversation's folder alone says where it belongs, so its files move unchanged. */
export const storage: Storage = {
  title: GEMINI.title,
  stagingRoot: geminiHome,

  async locate(id, hint) {
    const places = (await chatsOf(id)).map(({ workspace }) => workspace);
    if (hint !== null && places.includes(hint)) return hint;
    if (new Set(places).size < 2) return places[0] ?? null;
    throw new CdshError(
      `Gemini CLI has ${printable(id)} under both ${places.map(printable).join(" and ")}.\nRemove the copy that you do not want.`,
    );
  },

  async list(root) {
    const found = await chats((directory) => isWithin(directory, root));
    return [...new Map(found.map(({ id, workspace }) => [id, { id, workspace }])).values()];
  },

  inUse: ({ from }) => runningOn(geminiHome(), GEMINI, ({ directory }) => directory === null || directory === from),

  async describe({ id, from, to }) {
    // Gemini CLI trims a marker as it reads it, and would then take the folder for another project's.
    if (to !== to.trim())
      throw new CdshError(`Gemini CLI cannot file conversations under ${printable(to)}, which ends in a space.`);
    const own = (await chatsOf(id)).filter(({ workspace }) => workspace === from);
    const name = fileNamePart(id);
    const belongings = [`chats/${name}`, name, `tool-outputs/session-${name}`];
    const paths = [
      ...own.map(({ slug, name: file }) => [slug, `chats/${file}`] as const),
      ...[...new Set(own.map(({ slug }) => slug))].flatMap((slug) => belongings.map((path) => [slug, path] as const)),
    ];
    const target = projectFolder(slugFor(to));
    const transfers = paths.map(([slug, path]) => ({
      from: `${projectFolder(slug)}/${path}`,
      to: `${target}/${path}`,
    }));
    return { transfers: transfers.filter((transfer) => factsOf(transfer.from) !== null) };
  },

  edits: ({ to }) => [{ path: markerFile(slugFor(to)), apply: (text) => text ?? to }],
};

async function chatsOf(id: string): Promise<Chat[]> {
  const ending = new RegExp(`-${fileNamePart(id).slice(0, 8)}\\.jsonl?$`);
  return (await chats(() => true, ending)).filter((chat) => chat.id === id);
}

/** A file's name holds only the start of the id. Older files are one JSON object, with the id first as well. */
async function chats(isWanted: (directory: string) => boolean, ending = /\.jsonl?$/): Promise<Chat[]> {
  const found: Chat[] = [];
  for (const [slug, workspace] of projects().filter(([, directory]) => isWanted(directory))) {
    const folder = `${projectFolder(slug)}/chats`;
    for (const name of namesIn(folder).sort()) {
      if (!name.startsWith("session-") || !ending.test(name) || factsOf(`${folder}/${name}`)?.kind !== "file") continue;
      const start = await Bun.file(`${folder}/${name}`).slice(0, HEADER_LIMIT).text();
      const id = /^\s*\{\s*"sessionId":\s*"([^"\\]+)"/.exec(start)?.[1];
      if (id !== undefined) found.push({ id, workspace, slug, name });
    }
  }
  return found;
}

function fileNamePart(id: string): string {
  return id.replace(/[^\w-]/g, "_");
}
