import type { Scale } from "../maths/links.ts";

/** A quantity that a method reports for each replicate. Its name is for people, and nothing reads a meaning from it. */
export interface Term {
  name: string;
  kind: "mean" | "coefficient" | "sd" | "correlation" | "error" | "tuning" | "derived";
  /** The model's parameters that it is about. */
  parameters: string[];
  /** Present where it has a standard error: the scale of its Wald interval. */
  scale?: Scale;
  /** Set where the method gives the ends of its interval itself. */
  hasBounds?: boolean;
  /** Its value, where the method does not estimate it. */
  fixed?: number;
  /** Its value in the model that simulated the data. Only a source can tell it, once the method is planned. */
  truth?: number;
}

/** Its name is its label, its parameters and what else tells it apart, as in beta_CL_weight. A parameter's mean has no label. */
export const termOf = (kind: Term["kind"], label?: string, parameters: string[] = [], ...details: string[]): Term => ({
  name: [label ?? [], parameters, details].flat().join("_"),
  kind,
  parameters,
});

export const namesOf = (terms: { name: string }[]): string[] => terms.map(({ name }) => name);

export const errorColumn = ({ name }: Pick<Term, "name">): string => `se_${name}`;

export const covarianceColumn = (a: string, b: string): string => `cov_${a}_${b}`;

export const boundColumns = ({ name }: Pick<Term, "name">): string[] => [`lower_${name}`, `upper_${name}`];

/** The columns of replicates.arrow that some terms fill. */
export const columnsOf = (terms: Term[]): string[] => [
  ...namesOf(terms),
  ...terms.filter(({ scale }) => scale).map(errorColumn),
  ...terms.filter(({ hasBounds }) => hasBounds).flatMap(boundColumns),
];

/** The terms that some columns stand for: those of the `known` that are among them, and then any others. */
export function termsAmong(columns: Set<string>, known: Term[]): Term[] {
  const described = [...columns].map((name): Term => {
    const term = known.find((each) => each.name === name) ?? termOf("derived", name);
    const hasBounds = boundColumns(term).every((column) => columns.has(column));
    return { ...term, hasBounds, scale: columns.has(errorColumn(term)) ? (term.scale ?? "identity") : undefined };
  });
  const attached = new Set(described.flatMap((term) => columnsOf([term]).slice(1)));
  const rankOf = ({ name }: Term): number => (namesOf(known).indexOf(name) + known.length + 1) % (known.length + 1);
  return described.filter(({ name }) => !attached.has(name)).sort((a, b) => rankOf(a) - rankOf(b));
}

/** The integrated squared error of an estimate of a density. */
export const ISE = termOf("derived", "ise");
