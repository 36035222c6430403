// Relinks, and is killed or finds the disk full at the Nth write. Prints the number of writes if it gets to the end.
// Usage: bun relink-faults.js FROM TO kill|full STEP
import "../../src/hosts/index.ts";
import { planRelink, runRelink } from "../../src/relocate/relink.ts";
import { systemFault, watchingWrites } from "./faults.js";

const [from, to, kind, at] = process.argv.slice(2);
const plan = await planRelink(from, to);
const strike = ({ step, needsSpace }) => {
  if (kind === "kill" && step === Number(at)) process.kill(process.pid, "SIGKILL");
  if (kind === "full" && step >= Number(at) && needsSpace) throw systemFault("ENOSPC");
};
const ignore = () => {};
const report = { onProgress: ignore, onRelocated: ignore, onRemark: ignore, onFault: ignore };
console.log(await watchingWrites(strike, () => runRelink(plan, report).catch(ignore)));
