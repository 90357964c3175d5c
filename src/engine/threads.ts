import { availableParallelism } from "node:os";

/** The cores that this process may use. Slurm does not always confine a job to those that it has allotted. */
export function allottedThreads(): number {
  const allotted = Number(process.env.SLURM_CPUS_PER_TASK ?? process.env.SLURM_CPUS_ON_NODE);
  return Math.min(availableParallelism(), allotted || Infinity);
}
