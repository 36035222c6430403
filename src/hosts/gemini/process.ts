import { type HostSignature, programOf } from "../../relocate/presence.ts";
import { geminiHome } from "./names.ts";

export const GEMINI: HostSignature = {
  title: "Gemini CLI",
  isHost: (argv) => /(^|\/)gemini(\.js)?$|\/gemini-cli\/dist\/index\.js$/.test(programOf(argv)),
  homeOf: ({ env }) => geminiHome(env),
};
