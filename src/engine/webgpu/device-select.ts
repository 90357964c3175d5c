/** Mesa's device-select layer, which can hide all cards but one from Dawn, whoever made them. Dawn knows only names. */

import type { Card } from "./cards.ts";

/** Makes the layer list the cards on standard error. */
export const LISTING = { MESA_VK_DEVICE_SELECT: "list" };

export const showingOnly = (address: string): NodeJS.ProcessEnv => ({
  DRI_PRIME: `pci-${address.replace(/[:.]/g, "_")}`,
  MESA_VK_DEVICE_SELECT_FORCE_DEFAULT_DEVICE: "1",
  // It would overrule DRI_PRIME.
  MESA_VK_DEVICE_SELECT: undefined,
});

/** Makes the layer also say which card it shows. */
export const explaining = (address: string): NodeJS.ProcessEnv => ({ ...showingOnly(address), DRI_PRIME_DEBUG: "1" });

function listedIn(messages: string): { index: string; name: string; address: string }[] {
  const lines = messages.matchAll(/^ *GPU (\d+): \w+:\w+ "(.*)" (?:\w+ GPU|other) (\w+:\w\w:\w\w\.\w)$/gm);
  return [...lines].map(([, index, name, address]) => ({ index, name, address }));
}

export function withAddresses(cards: Card[], listing: string): Card[] {
  const listed = listedIn(listing);
  // A driver that does not know its address gives zeros, and two drivers of one card give the same.
  const isTelling = (address: string): boolean =>
    /[^0:.]/.test(address) && listed.filter((other) => other.address === address).length === 1;
  return cards.map((card) => {
    const alike = cards.filter(({ name }) => name === card.name);
    const addresses = listed.filter(({ name }) => name === card.name).map(({ address }) => address);
    const isSound = addresses.length === alike.length && addresses.every(isTelling);
    return isSound ? { ...card, address: addresses.sort()[alike.indexOf(card)] } : card;
  });
}

/** Some versions, such as 22.3, silently show another card than the one asked for, so a layer has to prove itself. */
export function obeys(explanation: string, address: string): boolean {
  const [, shown] = /dri_prime_tag_default selected (\d+)/.exec(explanation) ?? [];
  return listedIn(explanation).find(({ index }) => index === shown)?.address === address;
}
