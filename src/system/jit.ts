/**
 * Lets the runtime compile hot code as soon as it normally would. The build puts that off (`--compile-jit-policy`), since
 * most calls end before compiling would pay.
 */
export function enableJit(): void {
  Bun.unsafe.setJITPolicy(1);
}
