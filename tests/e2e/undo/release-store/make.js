// Made the fixture beside it, from the release a63bc8c: `bun tests/e2e/undo/release-store/make.js BINARY`.
import { execFileSync } from "node:child_process";
import { sandboxed } from "../../../support/sandbox.js";

const HISTORY = String.raw`
as() { CDSH_SESSION=$1 cdsh -c "$2" || CDSH_SESSION=$1 cdsh -c "$2"; }
close() { cdsh changes >/dev/null; }
mkdir -p /run/bin shop; cd shop; git init -q -b main --template=
printf '#!/bin/sh\nrm "$1.txt"\n' > /run/bin/tidy; chmod +x /run/bin/tidy
echo .env > .gitignore; echo old > tracked.txt; echo old > stashed.txt; git add -A; git commit -qm first

echo unsaved > deleted.txt; echo unsaved >> tracked.txt
as one 'rm deleted.txt; echo new > tracked.txt; echo new > added.txt'; close
mkdir -p notes/empty; printf 'x\r\ny' > notes/plan.md; chmod 600 notes/plan.md; ln -s notes/plan.md link
as two 'rm -r notes link'; close
yes large | head -c 1200000 > large.bin; seq 2000 > compressed.txt; echo KEY=dummy > .env
as one 'rm large.bin compressed.txt .env'; close
echo unsaved > unnamed.txt
as two 'tidy unnamed'; close
echo unsaved > undone.txt
as one 'rm undone.txt'; CDSH_SESSION=one cdsh undo --yes
echo stashed > stashed.txt; git stash -q -- stashed.txt
git branch side $(git commit-tree -p main -m side main^{tree})
as two 'git stash drop -q; git branch -qD side'; close
echo unsaved > $(cdsh worktree fix)/draft.md; cdsh worktree remove fix --force --yes

echo unsaved > open-named.txt; echo unsaved > open-unnamed.txt
cdsh changes --json > /tmp/changes.json
# While this one runs, the next call does not close it.
as three 'tidy open-unnamed; sleep 600' >/dev/null 2>&1 &
while [ -e open-unnamed.txt ]; do sleep 0.1; done
as four 'rm open-named.txt'
`;

const PACK = "cd; cp /tmp/changes.json .; tar -cz --sort=name --owner=0 --group=0 --numeric-owner .";

const [program, ...args] = [...sandboxed({ binary: process.argv[2] }), "bash", "-ec", `{ ${HISTORY} } >&2; ${PACK}`];
await Bun.write(`${import.meta.dir}/home.tar.gz`, execFileSync(program, args));
