import { join } from "node:path";
import { compile, ROOT } from "./compile.ts";

compile({ entry: "src/main.ts", outfile: join(ROOT, "dist/cdsh") });
