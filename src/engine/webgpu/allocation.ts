/** Which cards belong to this process. Vulkan heeds neither CUDA_VISIBLE_DEVICES nor Slurm, so ranef has to. */

import { spawnSync } from "node:child_process";
import { type Card, LAYER_REMEDY } from "./cards.ts";

type Env = NodeJS.ProcessEnv;

export interface NvidiaGpu {
  index: string;
  uuid: string;
  address: string;
  name: string;
}

const PATIENCE_MS = 30_000;

export const isRationed = (env: Env): boolean => env.CUDA_VISIBLE_DEVICES !== undefined || Boolean(env.SLURM_JOB_ID);

/** How many GPUs Slurm has given this job on this node. Undefined outside a job. */
export function allottedGpus(env: Env): number | undefined {
  if (!env.SLURM_JOB_ID) return undefined;
  // A job with a share of a GPU may have only the last of these.
  const list = env.SLURM_STEP_GPUS ?? env.SLURM_JOB_GPUS ?? env.CUDA_VISIBLE_DEVICES;
  return Number(env.SLURM_GPUS_ON_NODE) || (list?.split(",").filter((id) => /^(\d|GPU-|MIG-)/.test(id)).length ?? 0);
}

/** Those that this process can reach, numbered as CUDA_VISIBLE_DEVICES numbers them. */
function nvidiaGpus(): NvidiaGpu[] {
  const query = ["--query-gpu=index,uuid,pci.bus_id,name", "--format=csv,noheader"];
  const { stdout } = spawnSync("nvidia-smi", query, { encoding: "utf8", timeout: PATIENCE_MS });
  // Its addresses have capitals, and a domain of eight digits where Mesa's have at least four.
  const lines = [...(stdout ?? "").matchAll(/^(\d+), (\S+), 0{0,4}(\w{4,}:\S+), (.*)$/gm)];
  return lines.map(([, index, uuid, address, name]) => ({ index, uuid, address: address.toLowerCase(), name }));
}

/** As CUDA reads the variable: indices or starts of UUIDs, up to the first that names no one GPU. */
export function visibleGpus(variable: string, gpus: NvidiaGpu[]): NvidiaGpu[] {
  const matches = variable
    .split(",")
    .map((item) => item.trim())
    .map((item) =>
      gpus.filter(({ index, uuid }) => item === index || (item.startsWith("GPU-") && uuid.startsWith(item))),
    );
  const end = matches.findIndex(({ length }) => length !== 1);
  return [...new Set(matches.slice(0, end < 0 ? undefined : end).flat())];
}

function byCuda(cards: Card[], variable: string, gpus: NvidiaGpu[]): Card[] {
  const visible = visibleGpus(variable, gpus);
  const setting = `CUDA_VISIBLE_DEVICES=${variable}`;
  const objection = (card: Card): string | undefined => {
    if (card.isSoftware) return undefined;
    if (variable.startsWith("MIG-")) return `${setting} names a MIG instance, which ranef cannot choose`;
    if (card.vendor !== "nvidia" || /^(-1)?$/.test(variable)) return `${setting} leaves it out`;
    if (gpus.length === 0) return `nvidia-smi lists no GPU, so ${setting} cannot be read`;
    const own = gpus.filter(({ address, name }) => (card.address ? address === card.address : name === card.name));
    // Without an address a card may be any of its name, or any at all if the two drivers spell it differently.
    const candidates = own.length > 0 || card.address ? own : gpus;
    const listed = candidates.filter((gpu) => visible.includes(gpu));
    if (listed.length === 0) return `${setting} leaves it out`;
    const rivals = cards.filter(({ name }) => name === card.name).length;
    const isCertain = card.address || listed.length >= Math.max(candidates.length, rivals);
    return isCertain ? undefined : `Dawn cannot tell whether ${setting} names it. ${LAYER_REMEDY}`;
  };
  return barring(cards, objection);
}

function barring(cards: Card[], objection: (card: Card) => string | undefined): Card[] {
  return cards.map((card) => {
    const barred = objection(card);
    return barred ? { ...card, barred } : card;
  });
}

/** Bars the cards that are, or may be, another job's. */
export function markForeign(cards: Card[], env: Env, listGpus = nvidiaGpus): Card[] {
  const variable = env.CUDA_VISIBLE_DEVICES;
  if (variable !== undefined && cards.some(({ vendor }) => vendor === "nvidia"))
    return byCuda(cards, variable, listGpus());
  const allotted = allottedGpus(env);
  const shown = cards.filter(({ isSoftware }) => !isSoftware).length;
  if (!allotted || shown <= allotted) return cards;
  const objection = `Slurm allots this job ${allotted} of the ${shown} cards that it can see, and ranef cannot tell which. Ask for all of them, or have the cluster set ConstrainDevices=yes`;
  return barring(cards, ({ isSoftware }) => (isSoftware ? undefined : objection));
}
