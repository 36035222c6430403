import type { Storage } from "../../relocate/storage.ts";
import { storageFor } from "../opencode/storage.ts";
import { KILO } from "./adapter.ts";

export const storage: Storage = { ...storageFor(KILO), sandbox: "optional" };
