// The build patches the runtime, and macOS kills a process whose pages do not match its signature.

const CPU_TYPE_AT = 4;
const COMMAND_COUNT_AT = 16;
const COMMANDS_SIZE_AT = 20;
const COMMANDS_AT = 32;
const X86_64 = 0x01000007;
const LC_SEGMENT_64 = 0x19;
const LC_CODE_SIGNATURE = 0x1d;
const CODE_DIRECTORY = 0xfade0c02;
const AD_HOC = 0x2;
const SHA_256 = 2;

/**
 * A Mach-O file that macOS will run. Bun signs an arm64 file afresh, which is checked here. In an x64 file it leaves
 * the runtime's old signature, which is removed: x64 code needs none.
 */
export function runnableOnMacos(file: Buffer): Buffer {
  const fault = signatureFault(file);
  if (fault === null) return file;
  if (file.readUInt32LE(CPU_TYPE_AT) === X86_64) return unsigned(file);
  throw new Error(`macOS would refuse this build: ${fault}`);
}

/** Null when the signature is ad hoc and matches every byte before it. */
function signatureFault(file: Buffer): string | null {
  const command = commandsOf(file, LC_CODE_SIGNATURE)[0];
  if (command === undefined) return "it is not signed";
  const start = file.readUInt32LE(command + 8);
  const blobs = Array.from({ length: file.readUInt32BE(start + 8) }, (_, index) =>
    file.subarray(start + file.readUInt32BE(start + 16 + 8 * index)),
  );
  const directory = blobs.find((blob) => blob.readUInt32BE(0) === CODE_DIRECTORY && blob[37] === SHA_256);
  if (!directory) return "its signature has no SHA-256 code directory";
  if (!(directory.readUInt32BE(12) & AD_HOC)) return "its signature is not ad hoc";
  const hashes = directory.subarray(directory.readUInt32BE(16));
  const pageSize = 2 ** directory.readUInt8(39);
  const pages = directory.readUInt32BE(28);
  if (directory.readUInt32BE(32) !== start || pages !== Math.ceil(start / pageSize)) {
    return "its signature does not cover the whole file";
  }
  for (let page = 0; page < pages; page++) {
    const hash = Bun.SHA256.hash(file.subarray(page * pageSize, Math.min((page + 1) * pageSize, start)), "hex");
    if (hash !== hashes.toString("hex", page * 32, (page + 1) * 32)) return `page ${page} does not match its signature`;
  }
  return null;
}

/** The signature is the last load command, and the end of the last segment. */
function unsigned(file: Buffer): Buffer {
  const command = commandsOf(file, LC_CODE_SIGNATURE)[0];
  if (command === undefined) return file;
  const start = file.readUInt32LE(command + 8);
  const size = file.readUInt32LE(command + 4);
  const commandsSize = file.readUInt32LE(COMMANDS_SIZE_AT);
  const segment = commandsOf(file, LC_SEGMENT_64).at(-1);
  if (segment === undefined || command + size !== COMMANDS_AT + commandsSize) {
    throw new Error("the runtime's signature is not its last load command");
  }
  file.writeBigUInt64LE(BigInt(start) - file.readBigUInt64LE(segment + 40), segment + 48);
  file.writeUInt32LE(file.readUInt32LE(COMMAND_COUNT_AT) - 1, COMMAND_COUNT_AT);
  file.writeUInt32LE(commandsSize - size, COMMANDS_SIZE_AT);
  return file.fill(0, command, command + size).subarray(0, start);
}

function commandsOf(file: Buffer, kind: number): number[] {
  const offsets: number[] = [];
  let at = COMMANDS_AT;
  for (let left = file.readUInt32LE(COMMAND_COUNT_AT); left > 0; left--, at += file.readUInt32LE(at + 4)) {
    if (file.readUInt32LE(at) === kind) offsets.push(at);
  }
  return offsets;
}
