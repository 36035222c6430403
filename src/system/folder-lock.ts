export { lockFolder } from "./lock.ts";
