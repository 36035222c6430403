// usage: bun caseless.js PROGRAM ARG...
// Runs a program with TMPDIR on a file system that ignores letter case and keeps it, as APFS does by default. It speaks
// the kernel's FUSE protocol (linux/fuse.h, version 7.19) and stores everything in an ordinary folder.
import * as fs from "node:fs";
import { tmpdir } from "node:os";

const UNSHARE = ["unshare", process.getuid() === 0 ? "-m" : "-rm"];
const MAX_WRITE = 1 << 17;
const [BIG_WRITES, ENOSYS] = [1 << 5, 38];
const NOT_FOUND = { errno: -2 };
const SET = { mode: 1, uid: 2, gid: 4, size: 8, atime: 16, mtime: 32, handle: 64 };

export function onCaselessDisk(...argv) {
  return [...UNSHARE, process.execPath, import.meta.path, "--mount", ...argv];
}

export function canMountCaseless() {
  return Bun.which("unshare") !== null && Bun.spawnSync(onCaselessDisk("true")).success;
}

/** The fields of a reply: a number takes four bytes, and a bigint eight. */
function packed(...fields) {
  const buffer = Buffer.allocUnsafe(8 * fields.length);
  let end = 0;
  for (const field of fields)
    end = typeof field === "bigint" ? buffer.writeBigInt64LE(field, end) : buffer.writeInt32LE(field | 0, end);
  return buffer.subarray(0, end);
}

/** APFS never uses an inode's number again. */
const inodes = new Map();

function inodeOf({ ino, birthtimeNs }) {
  const key = `${ino} ${birthtimeNs}`;
  if (!inodes.has(key)) inodes.set(key, BigInt(inodes.size + 1));
  return inodes.get(key);
}

/** The seconds for which the kernel may trust a name. A file can be changed or removed under another of its spellings. */
const nameValidity = (status) => (status.isDirectory() ? 1n : 0n);
/** Each use of a file's name asks again, and the answer renews its attributes. */
const ATTRIBUTE_VALIDITY = 1n;

function attributes(status) {
  const times = [status.atimeNs, status.mtimeNs, status.ctimeNs];
  const small = [
    ...times.map((time) => time % 1_000_000_000n),
    status.mode,
    status.nlink,
    status.uid,
    status.gid,
    0n,
    4096n,
    0n,
  ];
  return packed(
    inodeOf(status),
    status.size,
    status.blocks,
    ...times.map((time) => time / 1_000_000_000n),
    ...small.map(Number),
  );
}

/** Names and paths hold bytes. A node stands for one spelling of a name, and has the stored one. */
function operations(store) {
  const nodes = [null, { parent: 0, name: "", children: new Map() }];
  const listings = new Map();
  const bytes = (text) => Buffer.from(text, "latin1");
  const within = (folder, name) => {
    if (fs.lstatSync(bytes(`${folder}/${name}`), { throwIfNoEntry: false })) return `${folder}/${name}`;
    const stored = fs.readdirSync(bytes(folder), "latin1").find((each) => folded(each) === folded(name));
    return `${folder}/${stored ?? name}`;
  };
  const folded = (name) => name.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
  const pathOf = (id) => (id === 1 ? store : `${pathOf(nodes[id].parent)}/${nodes[id].name}`);
  const [own, child] = [(id) => bytes(pathOf(id)), (id, name) => bytes(within(pathOf(id), name))];
  const names = (body, from) => body.toString("latin1", from).split("\0");
  const number = (body, at) => Number(body.readBigUInt64LE(at));
  // A file that is open may have been removed or replaced since.
  const status = (id) => {
    const [descriptor] = nodes[id].open ?? [];
    return descriptor ? fs.fstatSync(descriptor, { bigint: true }) : fs.lstatSync(own(id), { bigint: true });
  };
  const entry = (parent, name) => {
    const path = within(pathOf(parent), name);
    const found = fs.lstatSync(bytes(path), { bigint: true, throwIfNoEntry: false });
    // Most lookups end here, and making an Error for each would double their cost.
    if (found === undefined) throw NOT_FOUND;
    const { children } = nodes[parent];
    const inode = inodeOf(found);
    if (nodes[children.get(name)]?.inode !== inode)
      children.set(name, nodes.push({ parent, inode, children: new Map(), open: new Set() }) - 1);
    nodes[children.get(name)].name = path.slice(path.lastIndexOf("/") + 1);
    return Buffer.concat([
      packed(BigInt(children.get(name)), 0n, nameValidity(found), ATTRIBUTE_VALIDITY, 0, 0),
      attributes(found),
    ]);
  };
  const making = (from, make) => (id, body, owner) => {
    const [name, more] = names(body, from);
    make(child(id, name), body, more);
    if (owner) fs.lchownSync(child(id, name), ...owner);
    return entry(id, name);
  };
  const opened = (id, descriptor) => {
    nodes[id].open.add(descriptor);
    return packed(BigInt(descriptor), 0, 0);
  };
  const removing = (remove) => (id, body) => {
    const [name] = names(body, 0);
    remove(child(id, name));
    nodes[id].children.delete(name);
  };
  const getattr = (id) => Buffer.concat([packed(ATTRIBUTE_VALIDITY, 0, 0), attributes(status(id))]);
  const nothing = () => {};

  return {
    1: (id, body) => entry(id, names(body, 0)[0]),
    3: getattr,
    4: function setattr(id, body) {
      const has = (field) => body.readUInt32LE(0) & SET[field];
      const [descriptor] = nodes[id].open ?? [];
      const time = (field, at, nanos) =>
        has(field) ? number(body, at) + body.readUInt32LE(nanos) / 1e9 : status(id)[field];
      if (has("mode"))
        (descriptor ? fs.fchmodSync : fs.chmodSync)(descriptor ?? own(id), body.readUInt32LE(68) & 0o7777);
      if (has("uid") || has("gid"))
        fs.lchownSync(own(id), has("uid") ? body.readUInt32LE(76) : -1, has("gid") ? body.readUInt32LE(80) : -1);
      if (has("size") && has("handle")) fs.ftruncateSync(number(body, 8), number(body, 16));
      else if (has("size")) fs.truncateSync(own(id), number(body, 16));
      if (has("atime") || has("mtime")) fs.lutimesSync(own(id), time("atime", 32, 56), time("mtime", 40, 60));
      return getattr(id);
    },
    5: (id) => fs.readlinkSync(own(id), "buffer"),
    6: making(0, (path, _, target) => fs.symlinkSync(bytes(target), path)),
    // Of the special files, tests make only named pipes.
    8: making(16, (path, body) =>
      Bun.spawnSync(["mkfifo", "-m", (body.readUInt32LE(0) & 0o777).toString(8), `${path}`]),
    ),
    9: making(8, (path, body) => fs.mkdirSync(path, body.readUInt32LE(0))),
    10: removing(fs.unlinkSync),
    11: removing(fs.rmdirSync),
    12: function rename(id, body) {
      const [parent, [from, to]] = [number(body, 0), names(body, 8)];
      const [source, target] = [child(id, from), child(parent, to)];
      fs.renameSync(source, source.equals(target) ? bytes(`${pathOf(parent)}/${to}`) : target);
      const moved = nodes[id].children.get(from);
      nodes[id].children.delete(from);
      nodes[parent].children.set(to, moved);
      Object.assign(nodes[moved], { parent, name: within(pathOf(parent), to).split("/").at(-1) });
    },
    13: (id, body) => making(8, (path) => fs.linkSync(own(number(body, 0)), path))(id, body),
    14: (id, body) => opened(id, fs.openSync(own(id), body.readUInt32LE(0) & 3)),
    15: function read(_, body) {
      const data = Buffer.allocUnsafe(body.readUInt32LE(16));
      return data.subarray(0, fs.readSync(number(body, 0), data, 0, data.length, number(body, 8)));
    },
    16: (_, body) => packed(fs.writeSync(number(body, 0), body, 40, body.readUInt32LE(16), number(body, 8)), 0),
    17: function statfs() {
      const { blocks, bfree, bavail, files, ffree, bsize } = fs.statfsSync(store, { bigint: true });
      return Buffer.concat([packed(blocks, bfree, bavail, files, ffree, Number(bsize), 255, Number(bsize))], 80);
    },
    18: function release(id, body) {
      nodes[id].open.delete(number(body, 0));
      fs.closeSync(number(body, 0));
    },
    26: () => packed(7, 19, 1 << 17, BIG_WRITES, 0, MAX_WRITE),
    27: function opendir(id) {
      const folder = pathOf(id);
      const entries = [".", "..", ...fs.readdirSync(bytes(folder), "latin1")].map((name, at) => {
        const found = fs.lstatSync(bytes(`${folder}/${name}`), { bigint: true });
        const fields = packed(inodeOf(found), BigInt(at + 1), name.length, Number(found.mode >> 12n));
        return Buffer.concat([fields, bytes(name)], 24 + Math.ceil(name.length / 8) * 8);
      });
      const handle = nodes.push(null);
      listings.set(handle, entries);
      return packed(BigInt(handle), 0, 0);
    },
    28: function readdir(_, body) {
      let room = body.readUInt32LE(16);
      const rest = listings.get(number(body, 0)).slice(number(body, 8));
      const fitting = rest.filter(({ length }) => {
        room -= length;
        return room >= 0;
      });
      return Buffer.concat(fitting);
    },
    29: (_, body) => void listings.delete(number(body, 0)),
    35: function create(id, body, owner) {
      const [name] = names(body, 16);
      const descriptor = fs.openSync(
        child(id, name),
        fs.constants.O_RDWR | fs.constants.O_CREAT | (body.readUInt32LE(0) & fs.constants.O_EXCL),
        body.readUInt32LE(4),
      );
      fs.fchownSync(descriptor, ...owner);
      return Buffer.concat([entry(id, name), opened(nodes[id].children.get(name), descriptor)]);
    },
    38: nothing,
  };
}

/** Answers requests on descriptor 3 until the file system is unmounted. */
function serve(store) {
  process.umask(0);
  const handlers = operations(store);
  const request = Buffer.alloc(MAX_WRITE + 4096);
  const UNANSWERED = [2, 36, 42];
  for (;;) {
    const length = fs.readSync(3, request);
    const [code, id] = [request.readUInt32LE(4), Number(request.readBigUInt64LE(16))];
    if (UNANSWERED.includes(code)) continue;
    let [reply, failure] = [undefined, handlers[code] ? 0 : -ENOSYS];
    try {
      reply = handlers[code]?.(id, request.subarray(40, length), [request.readUInt32LE(24), request.readUInt32LE(28)]);
    } catch (error) {
      if (error.errno === undefined) throw error;
      failure = error.errno;
    }
    reply ??= Buffer.alloc(0);
    fs.writeSync(3, Buffer.concat([packed(16 + reply.length, failure, request.readBigUInt64LE(8)), reply]));
  }
}

async function runMounted(argv) {
  const root = fs.realpathSync(fs.mkdtempSync(`${tmpdir()}/cdsh-caseless-`));
  const [store, mount] = [`${root}/store`, `${root}/mount`];
  fs.chmodSync(root, 0o755);
  for (const folder of [store, mount]) fs.mkdirSync(folder);
  fs.chmodSync(store, 0o1777);
  const stdio = ["ignore", "inherit", "inherit", fs.openSync("/dev/fuse", "r+")];
  const options = "fd=3,rootmode=40000,user_id=0,group_id=0,default_permissions,allow_other";
  if (!Bun.spawnSync(["mount", "-i", "-t", "fuse", "-o", options, "caseless", mount], { stdio }).success) return 125;
  const server = Bun.spawn([process.execPath, import.meta.path, "--serve", store], { stdio });
  fs.closeSync(stdio[3]);
  const status = await Bun.spawn(argv, {
    stdio: ["inherit", "inherit", "inherit"],
    env: { ...process.env, TMPDIR: mount },
  }).exited;
  server.kill("SIGKILL");
  Bun.spawnSync(["umount", "-l", mount]);
  fs.rmSync(root, { recursive: true, force: true });
  return status;
}

if (import.meta.main) {
  const [first, ...rest] = process.argv.slice(2);
  if (first === "--serve") serve(rest[0]);
  if (first === "--mount") process.exit(await runMounted(rest));
  process.exit(await Bun.spawn(onCaselessDisk(first, ...rest), { stdio: ["inherit", "inherit", "inherit"] }).exited);
}
