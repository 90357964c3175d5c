import { createHash } from "node:crypto";

/** The first 128 bits of SHA-256, in hexadecimal. */
export const digest = (content: string | Uint8Array): string =>
  createHash("sha256").update(content).digest("hex").slice(0, 32);
