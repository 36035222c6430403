import type { FileEdit, Links } from "../../install/contract.ts";
import { ownFile } from "../../install/wiring.ts";
import { CD_TOOL } from "../tools/cd-tool.ts";
import type { PluginSettings } from "./protocol.ts";

const SIGNATURE = "// Written by `cdsh init`";

declare const BUNDLED_PLUGINS: Record<string, string>;

/** The plugin at `entry`, below src/hosts, as one module. The build finds each call, so `entry` must be a literal. */
export function bundledPlugin(entry: string): string {
  return BUNDLED_PLUGINS[entry] as string;
}

export function pluginFile(path: string, host: string, links: Links, bundle: string): FileEdit {
  const settings: PluginSettings = { host, links, cdTool: CD_TOOL };
  const header = `${SIGNATURE}. Running that again replaces it, and \`cdsh init ${host} --remove\` takes it out.`;
  return ownFile(path, `${header}\nconst CDSH = ${JSON.stringify(settings, null, 2)};\n\n${bundle}`, SIGNATURE);
}
