import { existsSync, lstatSync, readdirSync, readlinkSync } from "node:fs";
import { basename, dirname } from "node:path";
import { isMissing } from "./errors.ts";
import { libc } from "./libc.ts";
import { type ByteString, toBytes } from "./text.ts";

// Files by the exact bytes of their names, which need not be UTF-8. No link at the end of a path is followed.

const LINK_LIMIT = 40;

/** The path in the form that `node:fs` takes. */
export function raw(path: string): Buffer {
  return Buffer.from(path, "latin1");
}

export function childOf(folder: ByteString, name: string): ByteString {
  return (folder === "/" ? `/${name}` : `${folder}/${name}`) as ByteString;
}

export function parentOf(path: ByteString): ByteString {
  return dirname(path) as ByteString;
}

/** Whether something is at the path, as far as that can be told. */
export function isPresent(path: ByteString): boolean {
  return existsSync(raw(path));
}

/** Throws when the folder cannot be read. */
export function namesBelow(folder: ByteString): ByteString[] {
  return readdirSync(raw(folder), "latin1") as ByteString[];
}

export function linkText(path: ByteString): Buffer {
  return readlinkSync(raw(path), "buffer");
}

const realPathBuffer = Buffer.allocUnsafe(4097);

/** The path with every link before its last name followed, as far as it exists. */
export function withRealParent(path: ByteString): ByteString {
  if (path === "/") return path;
  const parent = parentOf(path);
  const isThere = libc.realpath(raw(`${parent}\0`), realPathBuffer);
  const real = isThere
    ? (realPathBuffer.toString("latin1", 0, realPathBuffer.indexOf(0)) as ByteString)
    : withRealParent(parent);
  const name = basename(path);
  if (name === "..") return parentOf(real);
  return name === "." ? real : childOf(real, name);
}

/** The path itself and the folders above it, nearest first. */
export function* upwardsFrom(path: ByteString): Generator<ByteString> {
  for (let each = path; each.length > 1; each = parentOf(each)) yield each;
  yield "/" as ByteString;
}

/** The file that a write to the path reaches, even through a dangling link. */
export function writtenPath(path: ByteString): ByteString {
  let resolvedPath = withRealParent(path);
  for (let links = 0; links < LINK_LIMIT && isLink(resolvedPath); links++) {
    const target = toBytes(linkText(resolvedPath));
    resolvedPath = withRealParent(target.startsWith("/") ? target : childOf(parentOf(resolvedPath), target));
  }
  return resolvedPath;
}

function isLink(path: ByteString): boolean {
  try {
    return lstatSync(raw(path), { throwIfNoEntry: false })?.isSymbolicLink() === true;
  } catch (error) {
    if (isMissing(error)) return false;
    throw error;
  }
}
