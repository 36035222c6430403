import { LAB, tool } from "../lab.js";
import * as opencode from "./opencode.js";

export const name = "kilo";
export const title = "Kilo";
export const install = { folder: "kilo", name: "@kilocode/cli", version: "7.7.7" };

export const has = ["workdir"];
export const cannot = {};

const KILO = `${LAB}/kilo/node_modules/@kilocode/cli-linux-${process.arch}/bin/kilo`;

export const tools = {
  ...opencode.tools,
  background: (command, more) => tool("background_process", { action: "start", command, ...more }),
};

export function configure(rig, settings) {
  opencode.configure(rig, settings, name);
  rig.env.KILO_TELEMETRY_LEVEL = "off";
}

export function turn(rig, scripts, { resume, patches, ...options } = {}) {
  const args = [...(resume ? ["-c"] : []), ...(patches ? ["-m", "scripted/gpt-5"] : [])];
  return rig.jailed([KILO, "run", "--auto", ...args, "script:main"], scripts, options);
}

export const terminal = { ...opencode.terminal, command: (_, { resume }) => [KILO, ...(resume ? ["-c"] : [])] };
