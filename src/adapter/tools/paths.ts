import { rebasedPath, type Tool, textIn, withPaths } from "../../call/tool-call.ts";
import { findCheckout } from "../../checkout/checkout.ts";
import { type Access, checkAccess } from "../../guard/check.ts";
import type { JsonObject } from "../../system/json.ts";
import { isUnfinished } from "../../worktree/prepare/unfinished.ts";
import type { CallContext } from "../contract.ts";
import { fixedPartOf } from "../denials/patterns.ts";
import { hostChosenDirectory } from "./context.ts";

/** The arguments that change when a file tool follows the session. Throws when the call must not run. */
export function pathChanges(context: CallContext, tool: Tool): JsonObject {
  const { adapter, call, session, isGuarded, directory, hostDirectory } = context;
  const callDirectory = hostChosenDirectory(context);
  const startsInRightPlace = callDirectory !== null || directory === hostDirectory;
  if (startsInRightPlace && !isGuarded && !isUnfinished(findCheckout(callDirectory ?? hostDirectory))) return {};

  let lastPath = "";
  const rebase = (given: string, access: Access | null): string => {
    const meantPath = access && adapter.readPath ? adapter.readPath(given, context, access) : given;
    lastPath = rebasedPath(session, meantPath, access, () => callDirectory ?? context.requireDirectory());
    return (access && adapter.writePath?.(lastPath, context, access)) || lastPath;
  };
  const input = withPaths(tool, call.input, rebase);
  const changes = Object.fromEntries(Object.entries(input).filter(([field, value]) => value !== call.input[field]));
  if (tool.kind !== "search") return changes;

  // A pattern such as `../other/*.ts` reaches outside the searched path, so its folder is checked too.
  const fixedPart = tool.pattern ? fixedPartOf(textIn(call.input, tool.pattern)) : "";
  if (fixedPart !== "")
    checkAccess(session, "read", fixedPart.startsWith("/") ? fixedPart : `${lastPath}/${fixedPart}`);
  return startsInRightPlace ? changes : { ...changes, ...adapter.placeSearch?.(context, lastPath) };
}
