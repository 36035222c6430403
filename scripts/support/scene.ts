import type { Demo } from "./demo.ts";

/** A few agents at work on two projects, made with real commands. */
export function stageScene(demo: Demo): void {
  const git = "git -c user.name=demo -c user.email=demo@example.invalid";
  const repository = `${git} init -q -b main; ${git} commit -q --allow-empty -m start`;
  demo.run("blog", `${repository}; mkdir posts; CODEX_THREAD_ID=drafts cdsh -c 'cd posts'`);
  demo.run(
    "shop",
    `${repository}; git worktree add -q -b fix-login ../shop-fix; git worktree add -q -b search ../shop-search
    mkdir -p packages/api packages/web docs
    export PI_SESSION_ID=search
    cdsh -c 'cd ../shop-search'; cdsh guard set --write .
    unset PI_SESSION_ID
    export DSH_SESSION_ID=login
    cdsh -c 'cd docs'; cdsh -c 'cd ../packages/web'; cdsh -c 'cd ../api'
    cdsh session fork tests
    turn() { printf '{"event":"turn-start","session":"%s","workspace":"%s","pid":${process.pid},"prompt":"%s"}' "$2" "$PWD" "$3" | cdsh hook $1 >/dev/null; }
    turn dsh login 'Fix the login'; turn pi search 'Speed up search'
    cdsh cd ../../../shop-fix --workspace`,
  );
}
