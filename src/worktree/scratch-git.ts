import { tmpdir } from "node:os";
import { FilterlessGit } from "../checkout/filterless.ts";
import { statePath } from "../session/locations.ts";
import { attempt } from "../system/errors.ts";

/** Inside a sandbox, only the temporary folder can be written. */
export function openFilterlessGit(commonDirectory: string): FilterlessGit {
  return (
    attempt(() => new FilterlessGit(commonDirectory, statePath("scratch"))) ??
    new FilterlessGit(commonDirectory, tmpdir())
  );
}
