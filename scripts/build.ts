import { join } from "node:path";
import { compile, ROOT } from "./compile.ts";

await compile({ outfile: join(ROOT, "dist/cdsh") });
