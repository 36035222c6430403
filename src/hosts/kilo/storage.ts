import type { Storage } from "../../relocate/storage.ts";
import { storageFor } from "../opencode/storage.ts";
import { KILO } from "./brand.ts";

export const storage: Storage = storageFor(KILO);
