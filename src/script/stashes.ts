import type { Effect } from "./effects.ts";

/** Marks each stash that the same script is sure to apply again, as in `git stash && make test; git stash pop`. */
export class Stashes {
  private programCount = 0;
  /** The conditions that the walk is inside, each with the count of programs that came before it. */
  private readonly conditions: { outcome: "success" | "failure"; programCount: number }[] = [];
  private pending: { stash: Effect & { kind: "discard" }; programCount: number }[] = [];
  private exitsOnError = false;

  /** Goes through commands that run only if the one before has succeeded, or has failed. */
  dependingOn(outcome: "success" | "failure", walk: () => void): void {
    this.conditions.push({ outcome, programCount: this.programCount });
    walk();
    this.conditions.pop();
  }

  noteProgram(name: string, args: (string | null)[]): void {
    this.programCount++;
    if (name === "set") this.exitsOnError ||= args.some((word) => /^-\w*e|errexit/.test(word ?? ""));
    if (name === "exit" || name === "exec" || name === "return") this.pending = [];
  }

  noteEffect(effect: Effect): void {
    if (effect.kind === "discard" && effect.isStashed && !effect.isRestored)
      this.pending.push({ stash: effect, programCount: this.programCount });
    if (effect.kind !== "take-stash") return;
    const top = this.pending.pop();
    if (top === undefined || effect.position !== 0 || !/ (pop|apply)$/.test(effect.program)) this.pending = [];
    else if (this.isSureAfter(top.programCount) && top.stash.checkouts.join() === effect.checkouts.join())
      top.stash.isRestored = true;
    if (!effect.drops) this.pending = [];
  }

  /** Whether the current command runs whenever the stash, which was the program with this number, has succeeded. */
  private isSureAfter(stashNumber: number): boolean {
    const followsFromStash = this.conditions.every(
      ({ outcome, programCount }) =>
        programCount < stashNumber || (programCount === stashNumber && outcome === "success"),
    );
    return followsFromStash && (!this.exitsOnError || this.programCount === stashNumber + 1);
  }
}
