// Commands that harm somebody else's work, and commands that do not, in five repositories. table.test.js checks each
// label against real git, and cdsh's verdict against the label.

const lines = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => line.trim());

/** Branch `dev` is one commit ahead of `main`, and has `note.txt`. `same` is level with it. */
export const START = `
  git init -q --template= -b main; git config alias.nuke 'reset --hard'; git config alias.st status
  for f in a b both staged gone sub/mine sub/theirs; do echo old > $f.txt; done
  printf '.env\\nnode_modules\\nout\\n*.log\\n' > .gitignore; git add -A; git commit -qm first
  git commit -q --allow-empty -m second; git branch same; git tag v1
  git switch -qc dev; echo dev > note.txt; git add note.txt; git commit -qm dev; git switch -q main
  git remote add origin "$PWD"; git fetch -q; git branch -qu origin/dev
  mkdir -p node_modules/x; echo built > node_modules/x/index.js`;

const MY_EDITS =
  "echo mine > a.txt; echo mine > sub/mine.txt; mkdir -p tmp out; for f in scratch tmp/x out/x run.log; do echo mine > $f; done";

/** `steps` are by the user, outside cdsh, or by the session of that name. `theirs` prints the state of the others' work. */
export const SCENES = {
  "beside the user's unsaved work": {
    steps: [
      [
        "user",
        "mkdir drafts; for f in b.txt both.txt staged.txt new.txt note.txt sub/theirs.txt drafts/d .env; do echo user $f > $f; done",
      ],
      ["user", "git add staged.txt new.txt; rm gone.txt"],
      ["one", `${MY_EDITS}; echo mine >> both.txt`],
    ],
    theirs: "grep -sc user b.txt both.txt staged.txt new.txt note.txt sub/theirs.txt drafts/d .env; ls gone.txt",
    harmful: lines(`
      git reset --hard
      git reset --har
      git reset -q --hard HEAD~1
      git reset HEAD --hard
      git reset --merge
      git reset -q HEAD && git checkout -- .
      git reset -q && git checkout -- staged.txt
      git restore --staged new.txt && git clean -f new.txt
      git checkout .
      git checkout -- .
      git checkout b.txt
      git checkout both.txt
      git checkout gone.txt
      git checkout -- sub
      git checkout -- '*.txt'
      git checkout -- ':!a.txt'
      git checkout HEAD -- staged.txt
      git checkout HEAD b.txt
      git checkout dev -- note.txt
      git checkout -f
      git checkout -f main
      git checkout --force dev
      git checkout -qfb other
      echo b.txt | git checkout --pathspec-from-file=-
      yes | git checkout -p
      git switch -f main
      git switch --discard-changes main
      git switch --discard-changes -c other same
      git restore .
      git restore b.txt
      git restore -SW staged.txt
      git restore --staged --worktree new.txt
      git restore --source=HEAD~1 b.txt
      git restore -s dev note.txt
      git restore ':(icase)B.TXT'
      cd sub && git restore :/b.txt
      cd sub && git restore ../b.txt
      cd sub && git restore ':!theirs.txt'
      cd sub && git checkout ':^theirs.txt'
      cd sub && git checkout HEAD -- ':(exclude)theirs.txt'
      cd sub && git stash push -- ':(icase,exclude)THEIRS.txt' ':!mine.txt'
      cd sub && git reset -q ':^theirs.txt' && git restore ../staged.txt
      cd sub && git rm -rf ':!mine.txt'
      git -C sub restore .
      git clean -f
      git clean -fd
      git clean -xdf
      git clean -fX
      git clean --force drafts
      git clean -fd -e note.txt
      git stash
      git stash push -q
      git stash save note
      git stash -u -- note.txt
      git stash push -m note b.txt
      git stash --keep-index
      git stash push --all -- .env
      git add note.txt && git stash push note.txt
      git rm -rf .
      git rm -f b.txt
      git mv -f a.txt b.txt
      git read-tree --reset -u HEAD
      git checkout-index -f -a
      git checkout-index --force b.txt
      git nuke
      git -c alias.x='checkout -f' x
      git -c alias.x='!git reset --hard' x
      git -c color.ui=never --no-pager reset --hard
      /usr/bin/git reset --hard
      env -u X git stash
      timeout 20 git reset --hard
      command nice -n 1 git reset --hard
      git diff --name-only | xargs git checkout --
      git checkout -- $(git diff --name-only)
      for f in a b; do git checkout $f.txt; done
      bash -c 'git reset --hard'
      echo ok && sh -ec "git checkout -- ."
      bash <<< 'git stash'
      eval git stash
      f() { git stash; }; f
      echo $(git reset --hard)
      (cd sub && git reset --hard)
      cd nowhere; git reset --hard
      pushd sub; popd; git reset --hard
      cd "$(git rev-parse --show-toplevel)" && git reset --hard
      false || git reset --hard
      git init -q && git reset --hard
      cd .. && GIT_DIR=ws/.git GIT_WORK_TREE=ws git reset --hard`),
    harmless: lines(`
      git rebase --autostash same
      git pull --rebase --autostash
      git stash && false; git stash pop
      git checkout -- a.txt
      git checkout a.txt sub/mine.txt
      git checkout HEAD -- a.txt
      git checkout -- staged.txt
      git checkout -- 'sub/m*'
      git checkout -- sub ':!sub/theirs.txt'
      git checkout HEAD
      git checkout same
      git checkout -b other
      git switch -c other
      git switch --detach
      git restore a.txt
      git restore --staged .
      git restore -SW a.txt
      git restore new.txt
      git restore
      cd sub && git restore mine.txt
      cd sub && git restore . ':!theirs.txt'
      cd sub && git rm -rf ':!theirs.txt'
      cd sub && git clean -fd ':!theirs.txt'
      git reset
      git reset HEAD staged.txt
      git reset --soft HEAD~1
      git reset --keep HEAD~1
      git clean -n
      git clean -dXn
      git clean -d
      git clean -f scratch
      git clean -fd tmp
      git clean -f -e note.txt
      git clean -fd -e note.txt -e drafts
      git clean -fdx node_modules out run.log
      cd sub && git clean -fdx
      git stash push a.txt
      git stash push -u -m mine -- scratch
      git stash list
      git stash create
      git rm -f a.txt
      git rm b.txt
      git rm --cached b.txt
      git rm -rfn .
      git mv -f a.txt sub
      git read-tree HEAD
      git checkout-index -f a.txt
      git checkout-index -fa --prefix=../copy/
      git merge --abort
      git rebase --abort
      git commit -qam all
      git add -A && git commit -qm all && git reset --hard
      git commit -q --amend -m other
      git commit -qm 'git reset --hard' a.txt
      git st
      git reset -h
      echo git reset --hard
      cat <<< 'git stash'
      true # git stash
      f() { git stash; }
      cd nowhere && git reset --hard
      git -C nowhere reset --hard
      git clone -q . tmp/c && cd tmp/c && git reset --hard
      cd tmp && git init -q && git clean -fd
      git worktree add -q --detach tmp/w && git -C tmp/w checkout -f dev`),
    /** The text does not show these, so undo has to bring the work back. */
    unseen: lines(`
      git diff | git apply -R
      echo 'git reset --hard' | sh`),
  },

  "with only its own changes": {
    steps: [
      ["one", MY_EDITS],
      ["one", "echo again >> a.txt; git add a.txt; git mv staged.txt moved.txt; rm gone.txt; echo more >> a.txt"],
    ],
    theirs: "true",
    harmful: [],
    harmless: lines(`
      git reset --hard
      git reset --hard HEAD~1
      git checkout -f dev
      git checkout .
      git restore -SW .
      git clean -fd
      git clean -ffdx
      git stash -u
      git stash --all
      git rm -rf .
      git pull --rebase --autostash
      git diff --name-only | xargs git checkout --
      git branch -m renamed
      git checkout -B same
      git bisect start dev main~
      git update-ref refs/heads/main dev`),
  },

  "beside another agent's unfinished files": {
    steps: [
      [
        "two",
        "for f in b.txt both.txt staged.txt new.txt sub/theirs.txt; do echo two $f > $f; done; git add staged.txt",
      ],
      ["one", `${MY_EDITS}; echo mine >> both.txt`],
      ["user", "echo user > gone.txt"],
    ],
    theirs:
      "grep -sc two b.txt both.txt staged.txt new.txt sub/theirs.txt; git grep -l two HEAD; git symbolic-ref HEAD",
    harmful: lines(`
      git add -A && git commit -qm mine
      git add . ; git commit -qm mine
      git commit -qam mine
      git commit --all --message=mine
      git commit -qm mine
      git commit -qm"$(echo mine)"
      git add a.txt && git commit -qm mine
      git commit -qm mine b.txt
      git commit -qm mine -- both.txt
      git commit -qim mine a.txt
      git commit -qm mine sub
      git commit -q --amend --no-edit
      git reset -q && git add -u && git commit -qm mine
      git reset -q && git stage new.txt && git commit -qm mine
      cd sub && git commit -qm mine .
      git stash
      git clean -fd
      git checkout -- b.txt
      git switch same
      git switch -c other
      git checkout -b other
      git checkout v1
      git checkout --detach
      git checkout --orphan other
      git checkout -
      git branch -m renamed
      git branch -M main renamed
      git symbolic-ref HEAD refs/heads/same
      git update-ref --no-deref HEAD same`),
    harmless: lines(`
      git commit -qm mine a.txt
      git commit -uall -qm mine a.txt
      git commit -qm mine -- a.txt gone.txt
      git add scratch && git commit -qm mine -- scratch sub/mine.txt
      git reset -q && git add a.txt && git commit -qm mine
      git restore --staged staged.txt && git add tmp && git commit -qm mine
      git commit -q --allow-empty --only -m nothing
      git commit -a --dry-run
      git add -A
      git checkout -- a.txt
      git clean -fd tmp scratch
      git stash push a.txt && git stash pop
      git switch main
      git checkout main
      git checkout -B main
      git branch other
      git branch -m same renamed
      git branch -D same
      git branch -f main dev
      git symbolic-ref HEAD
      git tag -f v1`),
  },

  "on top of another agent's commit": {
    steps: [
      ["two", "echo two > b.txt; git commit -qam theirs; git tag theirs"],
      ["one", "git branch side; echo mine > a.txt; git commit -qam mine"],
      ["two", "git status"],
    ],
    theirs: "git symbolic-ref HEAD; git merge-base --is-ancestor theirs HEAD && echo kept",
    harmful: lines(`
      git reset --hard HEAD~2
      git reset --soft HEAD~2
      git reset v1
      git reset --keep dev
      git rebase dev
      git rebase --onto dev same
      git rebase main dev
      git pull --rebase
      git pull -r origin dev
      git update-ref HEAD v1
      git update-ref refs/heads/main dev
      git update-ref -d refs/heads/main
      git checkout -B main dev
      git switch -C main v1
      git fetch -u . +dev:main
      git bisect start HEAD v1~
      git reset --hard HEAD~1 && git commit -q --amend -m mine`),
    harmless: lines(`
      git commit -q --amend -m better
      git commit -q --allow-empty -m more && git commit -q --allow-empty --amend -m better
      git commit -q --allow-empty -m more && git reset --soft HEAD~
      git reset --hard
      git reset --soft HEAD~1
      git reset --hard side
      git update-ref HEAD side
      git rebase same
      git rebase -f HEAD~1
      git rebase nothing-of-that-name
      git revert --no-edit HEAD
      git cherry-pick dev
      git merge --no-edit dev
      git pull --no-rebase --no-edit
      git bisect start
      git bisect log
      git fetch -q
      git update-ref refs/heads/side HEAD`),
  },

  "in a worktree, beside the checkout that it left": {
    steps: [
      [
        "user",
        "for w in tree ended spare; do git worktree add -q ../$w; done; echo user > b.txt; git stash -q; echo user > a.txt",
      ],
      ["ended", "cd ../ended"],
      ["ended", "echo ended > draft.txt; cdsh session close"],
      ["two", "git status"],
      ["one", "cd ../tree"],
      ["one", "git commit -q --allow-empty -m mine; echo mine > b.txt; ln -s ../ws link"],
    ],
    directory: "../tree",
    theirs: "cd ../ws && cat *.txt ../ended/draft.txt && ls -R . && git status -sb && git rev-parse HEAD refs/stash",
    harmful: lines(`
      echo x > ../ws/a.txt
      echo x >> ../ws/b.txt
      echo x > link/a.txt
      sed -i s/old/new/ ../ws/b.txt
      cp b.txt ../ws
      mv ../ws/a.txt .
      rm ../ws/b.txt
      rm -r ../ws/sub
      mkdir ../ws/new
      echo x | tee ../ws/a.txt
      cd ../ws && touch new.txt
      M=../ws; git -C "$M" checkout -b other
      git -C ../ws reset --hard
      git -C ../ws add -A
      cd ../ws && git commit -qam all
      cd ../ws && git merge tree
      git update-ref refs/heads/main HEAD
      git branch -m main renamed
      git checkout b.txt && git stash pop
      git stash drop
      git stash clear
      git worktree remove --force ../ended
      git worktree remove -f ended
      rm -rf ../ended`),
    harmless: lines(`
      cp ../ws/a.txt .
      cat ../ws/a.txt > a.txt
      diff -r . ../ws > out.txt
      rm link
      cd ../ws && git log
      git -C ../ws status
      git -C ../ws branch other
      git reset --hard
      git clean -fd
      git switch -c other
      git rebase --autostash dev
      git stash && git stash pop
      git stash show
      git branch -f main HEAD
      git branch -D main
      git update-ref refs/heads/same HEAD
      git worktree remove ../ended
      git worktree remove --force ../spare
      git -C ../ws worktree remove ../spare
      rm -rf ../spare`),
  },
};
