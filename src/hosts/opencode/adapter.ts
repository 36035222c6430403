import type { Adapter } from "../../adapter/contract.ts";
import { decodePlugin, encodePlugin } from "../../adapter/plugin/server.ts";
import { type ToolTable, toolsOfKind } from "../../call/tool-call.ts";
import { findTrustedCheckout } from "../../checkout/checkout.ts";
import { mainCheckoutAround } from "../../checkout/repository.ts";
import { loadConfig } from "../../session/config.ts";
import type { JsonObject } from "../../system/json.ts";
import { realPathOrGiven } from "../../system/native-files.ts";
import { type Brand, dataFolder, OPENCODE } from "./home.ts";

const TOOLS: ToolTable = {
  bash: { kind: "shell", workdir: "workdir" },
  read: { kind: "read", path: "filePath" },
  lsp: { kind: "read", path: "filePath" },
  write: { kind: "write", path: "filePath" },
  edit: { kind: "write", path: "filePath" },
  apply_patch: { kind: "patch", text: "patchText" },
  glob: { kind: "search", path: "path", pattern: "pattern" },
  grep: { kind: "search", path: "path" },
  ...toolsOfKind(
    "harmless",
    "cd task question skill todowrite todoread webfetch websearch codesearch plan_enter plan_exit invalid " +
      "list_mcp_resources list_mcp_resource_templates read_mcp_resource StructuredOutput",
  ),
};

export function adapterFor(brand: Brand, ownTools: ToolTable = {}): Adapter {
  return {
    ...brand,
    tools: { ...TOOLS, ...ownTools },
    toolsInNotice: "bash, read, write, edit, apply_patch, glob and grep",
    decode: decodePlugin,
    encode: encodePlugin,
    answerOtherMessage: (payload) => (payload.event === "folders" ? answerFolders(brand, payload) : undefined),
    denials: async (project) => (await import("./denials.ts")).denialsIn(brand, project),
    notes: (workspace) => [`${mainCheckoutAround(workspace)}/.${brand.name}/plans`, `${dataFolder(brand)}/plans`],
    placeCommand: ({ changes, workdir }) => ({ changes, variables: workdir ? { CDSH_WORKDIR: workdir } : undefined }),
    describeQueued: () => "The conversation itself moves there when you exit; continue it from that directory.",
  };
}

export const adapter: Adapter = adapterFor(OPENCODE);

/** At its start, the plugin sends the user's permissions along. */
async function answerFolders(brand: Brand, { workspace, permissions }: JsonObject): Promise<JsonObject> {
  const project = realPathOrGiven(String(workspace));
  if (permissions !== undefined) (await import("./denials.ts")).storePermissions(brand, project, permissions);
  const config = loadConfig();
  const checkout = config.worktrees ? findTrustedCheckout(project) : null;
  return { folders: checkout ? (await import("../../worktree/create/pool.ts")).worktreeFolders(checkout, config) : [] };
}
