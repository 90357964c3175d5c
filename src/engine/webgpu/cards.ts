/** The adapters of a machine, and how a user names some of them. */

import { InputError } from "../../errors.ts";

export interface Card {
  /** As its driver gives it. Cards of one model have the same. */
  name: string;
  vendor: string;
  /** A driver that computes on the processor. */
  isSoftware: boolean;
  /** On the PCI bus, as in 0000:3b:00.0. Known only where Mesa's device-select layer is installed. */
  address?: string;
  /** Whether another card's name contains its own. Dawn takes the first whose name contains the one asked for. */
  hasNamesake?: boolean;
  /** Why this process may not, or cannot, use it. */
  barred?: string;
}

export const LAYER_REMEDY =
  process.platform === "linux"
    ? "That needs a recent device-select layer from Mesa, for any make of card: install or update mesa-vulkan-drivers"
    : "That is possible on Linux only";
const HIDDEN = `Dawn cannot tell it from a card of like name. ${LAYER_REMEDY}`;

export const labelOf = ({ name, address }: Card): string => (address ? `${name} at ${address}` : name);

/** The best card, if it is real and free to use. */
export const bestOf = (cards: Card[]): Card | undefined => cards.find((card) => !card.isSoftware && !card.barred);

/** Reads `--card`: `all`, or a list of numbers in `cards`, parts of names, and addresses. */
export function cardsNamed(wanted: string, cards: Card[]): Card[] {
  const refuse = (fault: string): never => {
    const lines = cards.map((card, i) => `\n  ${i}  ${labelOf(card)}${card.barred ? `: ${card.barred}` : ""}`);
    throw new InputError(`--card ${wanted}: ${fault}. This machine has:${lines.join("")}`);
  };
  if (wanted === "all") {
    // Every card gets an equal share, so a slower model would hold the others up.
    const { name } = bestOf(cards) ?? refuse("there is no hardware GPU to use");
    const alike = cards.filter((card) => card.name === name);
    if (alike.some(({ barred }) => barred === HIDDEN)) refuse("some of the cards cannot be reached");
    return alike.filter(({ barred }) => !barred);
  }
  const chosen: Card[] = [];
  for (const item of wanted.split(",").map((each) => each.trim())) {
    // A longer number, such as 4090, is part of a name.
    const matches = cards.filter((card, i) =>
      /^\d{0,2}$/.test(item) ? item === `${i}` : labelOf(card).toLowerCase().includes(item.toLowerCase()),
    );
    if (matches.length === 0) refuse(`there is no card "${item}"`);
    const usable = matches.filter(({ barred }) => !barred);
    if (usable.length === 0) refuse(`card "${item}" cannot be used`);
    chosen.push(usable.find((card) => !chosen.includes(card)) ?? refuse(`card "${item}" is named twice`));
  }
  return chosen;
}

export const markNamesakes = (cards: Card[]): Card[] =>
  cards.map((card) => ({ ...card, hasNamesake: cards.filter(({ name }) => name.includes(card.name)).length > 1 }));

/** Bars the cards that neither a name nor an address can reach. */
export const markHidden = (cards: Card[]): Card[] =>
  cards.map((card) =>
    card.address || cards.find(({ name }) => name.includes(card.name)) === card ? card : { barred: HIDDEN, ...card },
  );
