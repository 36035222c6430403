import { tmpdir } from "node:os";
import { FilterlessGit } from "../checkout/filterless.ts";
import { statePath } from "../session/store/locations.ts";
import { attempt } from "../system/errors.ts";

/** Opens a git that runs no filter. Its scratch files go in cdsh's state, or in a sandbox, in the temporary folder. */
export function openFilterlessGit(commonDirectory: string): FilterlessGit {
  return (
    attempt(() => new FilterlessGit(commonDirectory, statePath("scratch"))) ??
    new FilterlessGit(commonDirectory, tmpdir())
  );
}
