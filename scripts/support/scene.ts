import type { Demo } from "./demo.ts";

/** A few agents at work on two projects, made with real commands. */
export function stageScene(demo: Demo): void {
  demo.run(".", "git config --global user.name demo; git config --global user.email demo@example.invalid");
  const repository = "git init -q -b main; git add -A; git commit -q --allow-empty -m start";
  demo.run("blog", `${repository}; mkdir posts; CODEX_THREAD_ID=drafts cdsh -c 'cd posts'`);
  demo.run(
    "shop",
    `mkdir -p packages/api packages/web docs
    printf 'export function login(user) {\\n  return check(user);\\n}\\n' > login.js; echo 'the index' > search.js
    ${repository}
    for branch in fix-login search old-checkout typo; do git worktree add -q -b $branch ../shop-$branch; done
    edit() { (cd ../shop$1; echo "$3" >> $2; git add -A; git commit -qm "Edit $2"); }
    edit -typo README.md 'The shop'; git merge -q typo
    edit -old-checkout cart.js 'by card'; edit -old-checkout cart.js 'by invoice'; edit '' cart.js 'by cash'
    git -C ../shop-old-checkout rebase main >/dev/null 2>&1 || true
    edit -search search.js 'the cache'
    turn() { printf '{"event":"turn-start","session":"%s","workspace":"%s","pid":${process.pid},"prompt":"%s"}' "$2" "$PWD" "$3" | cdsh hook $1 >/dev/null; }
    export PI_SESSION_ID=search
    cdsh -c 'cd ../shop-search'; cdsh guard set --write .
    unset PI_SESSION_ID
    export DSH_SESSION_ID=login
    cdsh -c 'cd docs'; cdsh -c 'cd ../packages/web'; cdsh -c 'cd ../api'
    cdsh session fork tests
    cdsh cd ../../../shop-fix-login --workspace
    cdsh -c 'echo "expired sessions" > notes.txt'
    cdsh -c "sed -i.old 's/check(user)/check(user.trim())/' login.js && rm login.js.old"
    cdsh -c 'rm notes.txt'
    turn dsh login 'Fix the login'; turn pi search 'Speed up search'`,
  );
}
