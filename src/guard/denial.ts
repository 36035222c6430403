import type { Guard } from "../session/guard-record.ts";
import { printable } from "../system/text.ts";

/** How programs report the kernel's refusal. A link or a rename that Landlock denies gives EXDEV. */
const REFUSAL = /permission denied|operation not permitted|cross-device link|\b(EACCES|EPERM|EXDEV)\b/i;

export function showsRefusal(output: string): boolean {
  return REFUSAL.test(output);
}

/** The kernel gives a guard's refusal the same error as a file's mode, so a reader is told of the guard. */
export function denialNote(guard: Guard, output: string[]): string | null {
  if (!output.some(showsRefusal)) return null;
  if (guard.isFence)
    return `The refusal in this output may come from the session's fence, which a cd out of the worktree lifts. ${allowance(guard, "write")}`;
  const reads = guard.read ? ` ${allowance(guard, "read")}` : "";
  return `The refusal in this output may come from the session's guard, which only the user can change. ${allowance(guard, "write")}${reads}`;
}

export function allowance(guard: Guard, access: "read" | "write"): string {
  const allowed = access === "read" ? [...(guard.read ?? []), ...guard.write] : guard.write;
  return `This session may ${access} ${allowed.map(printable).join(", ") || "only temporary files"}.`;
}

export function nameOfGuard({ isFence }: Guard): string {
  return isFence ? "fence" : "guard";
}
