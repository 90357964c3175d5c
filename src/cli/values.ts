/** Parsers of options' values. */

import { InputError } from "../errors.ts";

export const wholeNumber = (flag: string, most: number) => (text: string) => {
  const value = Number(text);
  if (Number.isInteger(value) && value >= 1 && value <= most) return value;
  throw new InputError(`--${flag} takes a whole number from 1 to ${most}, not "${text}".`);
};

export function shardOf(text: string): { index: number; count: number } {
  const [, index, count] = /^(\d+)\/(\d+)$/.exec(text)?.map(Number) ?? [];
  if (index >= 1 && index <= count) return { index, count };
  throw new InputError(`--shard takes I/N with I from 1 to N, as in 2/10, not "${text}".`);
}

const SECONDS = { s: 1, m: 60, h: 3600, d: 86_400 };
/** Timers count milliseconds in 31 bits. */
const LONGEST_DAYS = 24;

/** A bare number is seconds. */
export function secondsOf(text: string): number {
  const parts = [...text.matchAll(/(\d*\.?\d+) ?(s|min|m|h|d|$) ?/gy)];
  const seconds = parts.reduce((sum, [, count, unit]) => sum + Number(count) * SECONDS[(unit[0] ?? "s") as "s"], 0);
  const isWhole = parts.map(([part]) => part).join("") === text && (parts.length === 1 || parts.at(-1)?.[2]);
  if (isWhole && seconds > 0 && seconds <= LONGEST_DAYS * SECONDS.d) return seconds;
  throw new InputError(`--max-time takes a time such as 90s, 30m or 7h30m, up to ${LONGEST_DAYS}d, not "${text}".`);
}

export const listOf = (text: string): string[] => text.split(",").map((item) => item.trim());
