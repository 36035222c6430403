import { isFile, stat } from "../system/files.ts";
import { realPath } from "../system/native-files.ts";
import { contextOf, type DirectoryContext } from "./context.ts";
import { decoded, findMiseFiles, type MiseSession, trustFolder } from "./mise-files.ts";
import { difference, type Environment, type Inherited, type Source } from "./source.ts";

// mise as a source of environments. A layer is what one source has changed in an environment (source.ts).

const OWN_VARIABLES = ["__MISE_DIFF", "__MISE_SESSION", "__MISE_ORIG_PATH"];

export const mise: Source = {
  program: "mise",
  mark: "__MISE_DIFF",
  readsDirectory: true,
  find: findMiseFiles,
  inherited,
  load: async (request) => (await import("./mise-load.ts")).loadMise(request),
};

async function inherited(environment: Environment, context: DirectoryContext): Promise<Inherited> {
  const diff = await decoded<{ old: Environment; new: Environment; path: string[] }>(environment.__MISE_DIFF ?? "");
  const session = environment.__MISE_SESSION ? await decoded<MiseSession>(environment.__MISE_SESSION) : {};
  const { PATH: _, ...variables } = difference(diff.old, diff.new);
  for (const name of OWN_VARIABLES) variables[name] = environment[name] ?? null;
  const directory = (session.dir && realPath(session.dir)) ?? "/";
  const loadedAt = session.latest_update?.reduce?.((sum, byte) => sum * 256 + byte, 0) ?? 0;
  const isUnchanged = (path: string): boolean => Math.floor(stat(path)?.mtimeMs ?? 0) <= loadedAt;
  const isFrom = (files: string[]): boolean => {
    const loadedFiles =
      directory === context.directory ? files : findMiseFiles(contextOf(directory, context.workspace));
    // Among the watched are mise's own folders, which change whenever anything is installed.
    const watched = (session.watch_files ?? []).filter((path) => isFile(path));
    const isUpToDate = [...files, ...watched, trustFolder("trusted"), trustFolder("ignored")].every(isUnchanged);
    return files.join("\0") === loadedFiles.join("\0") && (files.length === 0 || isUpToDate);
  };
  const hasLoaded = (file: string): boolean => session.loaded_configs?.includes(file) === true && isUnchanged(file);
  return { variables, path: diff.path, directory, before: diff.old, isFrom, hasLoaded };
}
