import { isCollection, isSeq, type Node, parseDocument, type YAMLSeq } from "yaml";
import { bundledPlugin, pluginFile } from "../../adapter/plugin/plugin-file.ts";
import type { Installer } from "../../install/contract.ts";
import { CdshError } from "../../system/errors.ts";
import { dshHome } from "./home.ts";

export const installer: Installer = {
  name: "dsh",
  title: "DeepSeek Harness",
  program: "dsh",
  home: () => dshHome(),
  sandbox: { hides: ["/tmp"] },
  wiring(links) {
    const plugin = `${dshHome()}/cdsh-plugin.mjs`;
    // The plugin's file is written first and removed last: dsh does not start if an entry's file is missing.
    return [
      pluginFile(plugin, "dsh", links, bundledPlugin("dsh/plugin/main.ts")),
      {
        path: `${dshHome()}/cordis.patch.yml`,
        apply: (text) => withPlugin(text, Bun.pathToFileURL(plugin).href),
        remove: withoutPlugin,
      },
    ];
  },
  notes: (_, { worktrees }) => [
    ...(worktrees ? ["dsh can write only in its project, so its new worktrees go in the project's .worktrees"] : []),
    "restart dsh. Its sandbox is unchanged: outside the workspace a session can only read, until /cd moves it",
  ],
};

// cordis.patch.yml is a list of patches. Ours is added and cut out as text, so the user's own stay byte for byte.

const ID = "cdsh";

export function withPlugin(text: string | null, url: string): string {
  const patch = { insert: [{ id: ID, name: url }] };
  const ours = ourPatches(text ?? "");
  if (text !== null && ours.length === 1 && Bun.deepEquals(ours[0]?.toJSON(), patch)) return text;
  const rest = withoutPlugin(text) ?? "";
  const list = listIn(rest);
  const [start = rest.length, end = rest.length] = list?.range ?? [];
  const newline = rest.includes("\r\n") ? "\r\n" : "\n";
  const [before, after] = [rest.slice(0, start), rest.slice(end)];
  const indent = list && !list.flow ? (/ *$/.exec(before)?.[0] ?? "") : "";
  const block = ["- insert:", `    - id: ${ID}`, `      name: ${JSON.stringify(url)}`]
    .map((line) => indent + line + newline)
    .join("");
  const onNewLine = (head: string): string => (head === "" || head.endsWith("\n") ? head : head + newline);
  // A list whose last value is empty ends before that line does.
  const lineEnd = rest[end - 1] === "\n" ? end : rest.indexOf("\n", end) + 1 || rest.length;
  let result = onNewLine(rest.slice(0, lineEnd)) + block + rest.slice(lineEnd);
  // A flow list is one in brackets. An empty one, `[]`, is replaced by the block.
  if (list?.flow && list.items.length > 0) result = `${before}[${JSON.stringify(patch)},${rest.slice(start + 1)}`;
  else if (list?.flow) result = onNewLine(before) + block + after.replace(/^\r?\n/, "");
  if (ourPatches(result).length !== 1) throw new CdshError("cdsh cannot add to a list that is laid out this way");
  return result;
}

export function withoutPlugin(text: string | null): string | null {
  const [patch] = ourPatches(text ?? "");
  if (text === null || !patch?.range) return text;
  const [start, end] = patch.range;
  const isFlow = listIn(text)?.flow;
  const before = isFlow ? text.slice(0, start) : text.slice(0, start).replace(/ *-\s+$/, "");
  const after = isFlow ? text.slice(end).replace(/^\s*,/, "") : text.slice(end);
  if (listIn(before + after)) return withoutPlugin(before + after);
  // dsh does not start with a file that holds no list.
  return (before + after).trim() === "" ? null : `${before}[]${text.includes("\r\n") ? "\r\n" : "\n"}${after}`;
}

function ourPatches(text: string): Node[] {
  const isOurs = (patch: Node): boolean => {
    const inserted = isCollection(patch) ? patch.get("insert") : null;
    if (!isSeq(inserted)) return false;
    const mine = inserted.items.filter((entry) => isCollection(entry) && entry.get("id") === ID);
    if (mine.length > 0 && inserted.items.length > 1)
      throw new CdshError(`the entry \`${ID}\` shares an \`insert\` with others`);
    return mine.length > 0;
  };
  return listIn(text)?.items.filter(isOurs) ?? [];
}

/** Null for a file with nothing but comments. */
function listIn(text: string): YAMLSeq<Node> | null {
  // dsh would read a bare carriage return as a line end, and this parser does not.
  if (/\r(?!\n)/.test(text)) throw new CdshError("its lines end in bare carriage returns");
  const { contents, errors } = parseDocument(text);
  if (errors[0]) throw new CdshError(`it is not valid YAML (${errors[0].message.split("\n")[0]?.replace(/:$/, "")})`);
  if (isSeq(contents)) return contents as YAMLSeq<Node>;
  if (contents === null || contents.range[0] === contents.range[1]) return null;
  throw new CdshError("it does not hold a list of patches");
}
