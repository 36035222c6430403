/** Choices that depend on the seed alone. */
export class Random {
  #draws = 0;
  #words = 0;

  constructor(seed) {
    this.seed = seed;
  }

  below(limit) {
    return Number(Bun.hash(`${this.seed} ${this.#draws++}`) % BigInt(limit));
  }

  chance(share) {
    return this.below(1000) < share * 1000;
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  /** Calls one of `[weight, function]`. */
  weighted(...choices) {
    return this.pick(choices.flatMap(([weight, make]) => Array(weight).fill(make)))();
  }

  several(least, most, make) {
    return Array.from({ length: least + this.below(most - least + 1) }, make);
  }

  /** A word that no other content has. All have one length, so that a file's size does not show a rewrite. */
  uniqueWord() {
    return `w${String(this.#words++).padStart(3, "0")}`;
  }
}
