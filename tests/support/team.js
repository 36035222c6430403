import { Work } from "./work.js";

/** A teammate has pushed the file `theirs`, which is not fetched yet. */
export class Team extends Work {
  constructor(files) {
    super(files);
    this.user(`git clone -q --bare . ../origin; git remote add origin "$PWD/../origin"; git fetch -q
      git branch -qu origin/main; git remote set-head origin main; git clone -q ../origin ../mate`);
    this.mate("touch theirs; git add .; git commit -qm theirs; git push -q");
  }

  mate(script) {
    return this.user(script, `${this.root}/mate`);
  }

  traces() {
    return [this.user("git for-each-ref; cat .git/config"), this.pooled()];
  }
}
