import { deflateSync } from "node:zlib";

// The body of a binary file's patch, in the form that `git diff --binary` writes.

const DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const LINE_BYTES = 52;

/** The new content, and then the old one for `git apply -R`. */
export function binaryPatch(from: Buffer, to: Buffer): string[] {
  return ["GIT binary patch", ...literal(to), ...literal(from)];
}

/** A `literal` hunk: the whole content, deflated and in base 85. */
function literal(content: Buffer): string[] {
  const packed = deflateSync(content);
  const lines = Array.from({ length: Math.ceil(packed.length / LINE_BYTES) }, (_, index) => {
    const bytes = packed.subarray(index * LINE_BYTES, (index + 1) * LINE_BYTES);
    // A line starts with its length: A for 1, up to z for 52.
    return DIGITS.charAt(bytes.length + 9) + base85(bytes);
  });
  return [`literal ${content.length}`, ...lines, ""];
}

function base85(bytes: Buffer): string {
  const padded = Buffer.concat([bytes], Math.ceil(bytes.length / 4) * 4);
  let text = "";
  for (let at = 0; at < padded.length; at += 4)
    for (let power = 4; power >= 0; power--)
      text += DIGITS.charAt(Math.floor(padded.readUInt32BE(at) / 85 ** power) % 85);
  return text;
}
