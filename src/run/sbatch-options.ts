/** What the options that a user passes on to sbatch mean for ranef's jobs. */

import { InputError } from "../errors.ts";

export interface SbatchOption {
  /** The long name, however it was spelt. */
  name: string;
  value: string;
  /** As the user wrote it. Empty for an option that sbatch reads from the environment. */
  words: string[];
}

const LONG_NAMES: Record<string, string> = {
  ...{ a: "array", d: "dependency", J: "job-name", M: "clusters", t: "time", G: "gpus" },
  ...{ p: "partition", q: "qos", C: "constraint", w: "nodelist", F: "nodefile" },
};
const VARIABLES: Record<string, string> = {
  ...{ SLURM_CLUSTERS: "clusters", SBATCH_CLUSTERS: "clusters", SBATCH_TIMELIMIT: "time" },
  ...{ SBATCH_GPUS: "gpus", SBATCH_GPUS_PER_NODE: "gpus-per-node", SBATCH_GPUS_PER_TASK: "gpus-per-task" },
  ...{ SBATCH_GRES: "gres", SBATCH_GRES_FLAGS: "gres-flags", SBATCH_GPU_BIND: "gpu-bind", SBATCH_GPU_FREQ: "gpu-freq" },
  ...{ SBATCH_CPUS_PER_GPU: "cpus-per-gpu", SBATCH_MEM_PER_GPU: "mem-per-gpu", SBATCH_EXCLUSIVE: "exclusive" },
  ...{ SBATCH_PARTITION: "partition", SBATCH_QOS: "qos", SBATCH_CONSTRAINT: "constraint", SBATCH_BATCH: "batch" },
  SBATCH_RESERVATION: "reservation",
};

/** ranef sets these itself, and needs them as it sets them. */
const RESERVED = ["array", "dependency", "job-name", "wrap"];
const GPU_COUNTS = ["gpus", "gpus-per-node", "gpus-per-socket", "gpus-per-task"];
const RESOURCE_LISTS = ["gres", "tres-per-task"];
const GPU_DETAILS = [
  "gres-flags",
  "gpu-bind",
  "gpu-freq",
  "tres-bind",
  "cpus-per-gpu",
  "mem-per-gpu",
  "ntasks-per-gpu",
];
const PLACEMENT = "partition qos constraint prefer batch nodelist nodefile reservation exclusive".split(" ");
/** `mem` and `ntasks` are here so as not to be taken for the start of another name. */
const KNOWN = [
  ...[...RESERVED, ...GPU_COUNTS, ...RESOURCE_LISTS, ...GPU_DETAILS, ...PLACEMENT],
  ...["clusters", "time", "mem", "ntasks"],
];

/** sbatch takes any start of a name that is the start of no other. */
function spelledOut(name: string): string {
  const longer = KNOWN.filter((known) => known.startsWith(name));
  return longer.length === 1 ? longer[0] : name;
}

/** In rising order of force, as sbatch reads them: the environment's, and then those of `words`. */
export function sbatchOptions(words: string[], env: NodeJS.ProcessEnv = process.env): SbatchOption[] {
  const options: SbatchOption[] = Object.entries(VARIABLES).flatMap(([variable, name]) => {
    const value = env[variable];
    return value ? [{ name, value, words: [] }] : [];
  });
  // Letters that take no value may be joined to the next option, as in -HG1.
  for (const word of words.flatMap((word) => /^-([HOsQvW]+)([^HOsQvW].*)$/.exec(word)?.slice(1).map(dashed) ?? word)) {
    const [, long, letter, value = ""] = /^(?:--([^=]+)=?|-([A-Za-z]))(.*)$/s.exec(word) ?? [];
    const last = options.at(-1);
    if (long || letter)
      options.push({ name: long ? spelledOut(long) : (LONG_NAMES[letter] ?? letter), value, words: [word] });
    else if (last?.words.length === 1 && !last.value)
      Object.assign(last, { value: word, words: [...last.words, word] });
    else throw new InputError(`"${word}" is no option of sbatch, nor the value of one.`);
  }
  const reserved = options.find(({ name }) => RESERVED.includes(name));
  if (reserved)
    throw new InputError(
      `ranef sets the jobs' array, dependency and name itself, so ${reserved.words[0]} cannot be passed.`,
    );
  return options;
}

const dashed = (letters: string): string => `-${letters}`;

export const valueIn = (options: SbatchOption[], name: string): string | undefined =>
  options.findLast((option) => option.name === name)?.value;

export const wordsOf = (options: SbatchOption[]): string[] => options.flatMap(({ words }) => words);

/** Whole GPUs, or shares of one. Other generic resources, such as scratch space, are no GPUs. */
export function asksForGpus(options: SbatchOption[]): boolean {
  const itemsOf = (names: string[]): string[] => names.flatMap((name) => valueIn(options, name)?.split(",") ?? []);
  const resources = itemsOf(RESOURCE_LISTS).filter((item) => /^(gres[/:])?(gpu|shard|mps)([:=]|$)/i.test(item));
  return [...itemsOf(GPU_COUNTS), ...resources].some((item) => !/(^|[:=])0+$/.test(item));
}

export const concernsGpus = ({ name }: SbatchOption): boolean =>
  [...GPU_COUNTS, ...RESOURCE_LISTS, ...GPU_DETAILS].includes(name);

/** Whether it says on which nodes a job may run. */
export const isPlacement = ({ name }: SbatchOption): boolean => PLACEMENT.includes(name);

/** The variables that would bring these options back. */
export const variablesOf = (options: SbatchOption[]): string[] =>
  Object.keys(VARIABLES).filter((variable) =>
    options.some(({ name, words }) => words.length === 0 && name === VARIABLES[variable]),
  );

/** Reads sbatch's forms of a time: M, M:S, H:M:S, D-H, D-H:M and D-H:M:S. */
export function secondsIn(time = ""): number {
  const [, days, clock] = /^(?:(\d+)-)?(\d+(?::\d+){0,2})$/.exec(time) ?? [];
  const fields = clock?.split(":").map(Number) ?? [];
  const units = days || fields.length === 3 ? [3600, 60, 1] : [60, 1];
  return fields.reduce((sum, field, i) => sum + field * units[i], 86_400 * Number(days ?? 0)) || Infinity;
}
