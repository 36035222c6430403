import type { Installer } from "../../install/contract.ts";
import { installerFor } from "../opencode/install.ts";
import { KILO } from "./adapter.ts";

export const installer: Installer = installerFor(KILO);
