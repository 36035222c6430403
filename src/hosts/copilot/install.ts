import type { Launch } from "../../adapter/contract.ts";
import type { Installer, Links } from "../../install/contract.ts";
import { commandHook, withoutServer, withServer } from "../../install/hooks-and-server.ts";
import { ownFile } from "../../install/wiring.ts";
import { COPILOT, copilotHome, EVENT_VARIABLE, EVENTS } from "./home.ts";

export const installer: Installer = {
  name: "copilot",
  title: COPILOT.title,
  program: "copilot",
  home: () => copilotHome(),
  wiring: (links) => [
    ownFile(`${copilotHome()}/hooks/cdsh.json`, hooksFile(links), EVENT_VARIABLE),
    {
      path: `${copilotHome()}/mcp-config.json`,
      apply: (text) => withServer(text, "copilot", links, { type: "local", tools: ["*"] }),
      remove: (text) => withoutServer(text, "copilot"),
    },
  ],
  notes: (_, { worktrees, fence, environment }) => [
    worktrees
      ? "Start it with `cdsh run -- copilot`. It may then use the repository's worktrees, and cdsh's cd and resolve tools, unasked."
      : "Restart Copilot CLI. No permission was changed.",
    ...(fence || environment
      ? ["It asks before each command that is fenced or has an environment to load, whatever your rules allow."]
      : []),
  ],
};

function hooksFile(links: Links): string {
  const { command } = commandHook(links, "copilot");
  const hooks = Object.keys(EVENTS).map((event) => [
    event,
    [{ type: "command", bash: `${EVENT_VARIABLE}=${event} ${command}` }],
  ]);
  return `${JSON.stringify({ version: 1, hooks: Object.fromEntries(hooks) }, null, 2)}\n`;
}

export function launchOptions({ worktrees }: Launch): string[] {
  return worktrees ? [...worktrees.folders.map((folder) => `--add-dir=${folder}`), "--allow-tool=cdsh"] : [];
}
