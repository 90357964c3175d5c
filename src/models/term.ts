import type { Scale } from "../maths/links.ts";

/** A quantity that a method reports for each replicate. Its name is for people, and nothing reads a meaning from it. */
export interface Term {
  name: string;
  kind: "mean" | "coefficient" | "sd" | "correlation" | "error" | "tuning" | "derived";
  /** The model's parameters that it is about. */
  parameters: string[];
  /** Present where it has a standard error: the scale of its Wald interval. */
  scale?: Scale;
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

/** The columns of replicates.arrow that some terms fill. */
export const columnsOf = (terms: Term[]): string[] => [
  ...namesOf(terms),
  ...terms.filter(({ scale }) => scale).map(errorColumn),
];

/** The integrated squared error of an estimate of a density. */
export const ISE = termOf("derived", "ise");
