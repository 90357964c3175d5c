/** The host of parties. It runs on a thread of its own, or on the main one where that has little else to do. */

import { type Assignment, Party, type Turn } from "./party.ts";
import type { Answers } from "./probes.ts";

/** With neither an assignment nor answers, it ends the party. */
export interface Order {
  party: number;
  assignment?: Assignment;
  answers?: Answers;
}

const parties = new Map<number, Party>();

export default function search({ party, assignment, answers }: Order): Turn | undefined {
  if (assignment) parties.set(party, new Party(assignment));
  if (assignment || answers) return parties.get(party)?.next(answers);
  parties.delete(party);
  return undefined;
}
