import { isMainThread } from "node:worker_threads";
import type { Card } from "./cards.ts";
import { showingOnly } from "./device-select.ts";

type Target = Pick<Card, "name" | "address" | "hasNamesake">;

/** Kept for the life of the process: Node crashes if one is collected. */
const instances = new Map<string, GPU>();

/** The adapter of a card, or else the best, or null. Throws where Dawn itself cannot load. */
export async function findAdapter(card?: Target): Promise<GPUAdapter | null> {
  const { create } = await import("webgpu");
  const request = (): Promise<GPUAdapter | null> => {
    const key = `${card?.name} ${card?.address}`;
    const dawn = instances.get(key) ?? create(card ? [`adapter=${card.name}`] : []);
    instances.set(key, dawn);
    return dawn.requestAdapter({ powerPreference: "high-performance" });
  };
  return card?.hasNamesake && card.address ? withVariables(showingOnly(card.address), request) : request();
}

/** They need last no longer, since Dawn lists the adapters before `request` returns. */
function withVariables<T>(settings: NodeJS.ProcessEnv, request: () => T): T {
  if (!isMainThread) throw new Error("a worker thread cannot set the variables that choose among like cards");
  const before = Object.fromEntries(Object.keys(settings).map((name) => [name, process.env[name]]));
  setVariables(settings);
  try {
    return request();
  } finally {
    setVariables(before);
  }
}

function setVariables(values: NodeJS.ProcessEnv): void {
  for (const [name, value] of Object.entries(values)) {
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
  }
}

/** The best comes first. Dawn lists them only in its complaint about a name that none has. */
export async function adapterNames(): Promise<string[]> {
  const complaint = await findAdapter({ name: "(no such adapter)" }).then(
    () => "",
    (error: Error) => error.message,
  );
  return [...complaint.matchAll(/^ \* backend: '\w+', name: '(.*)'$/gm)].map(([, name]) => name);
}
