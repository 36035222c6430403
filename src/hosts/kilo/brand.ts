import type { Brand } from "../opencode/home.ts";

/** Kilo is a fork of OpenCode, and takes the same plugin. */
export const KILO: Brand = { name: "kilo", title: "Kilo" };
