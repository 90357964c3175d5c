/** Run as a process of its own by survey.ts. Prints what adapters there are, as a last line of JSON. */

import { adapterNames, findAdapter } from "./adapter.ts";
import type { Card } from "./cards.ts";
import type { Findings } from "./survey.ts";

async function listCards(): Promise<Findings> {
  const cards: Card[] = [];
  for (const name of await adapterNames()) {
    const alike = cards.find((card) => card.name === name);
    const info = alike ? undefined : (await findAdapter({ name }))?.info;
    if (alike) cards.push(alike);
    else if (info) cards.push({ name, vendor: info.vendor, isSoftware: info.isFallbackAdapter });
  }
  return { cards };
}

const findings = await import("webgpu").then(listCards, (error: Error) => ({ cards: [], loadError: error.message }));
process.stdout.write(`\n${JSON.stringify(findings)}`);
