import type { Fields } from "../../engine/records.ts";
import { integrate } from "../../maths/quadrature.ts";
import { type Complex, FAMILIES, type Family, polar } from "./families.ts";

export interface Component {
  weight: number;
  family: keyof typeof FAMILIES;
  location: number;
  /** 0 for a point mass. */
  scale: number;
  shape: number;
}

export type Interval = [low: number, high: number];

const familyOf = (component: Component): Family => FAMILIES[component.family];

function densityOf(component: Component, x: number): number {
  const { location, scale, shape } = component;
  return familyOf(component).density((x - location) / scale, shape) / scale;
}

function rangeOf(component: Component, z: number): Interval {
  const at = (side: number): number =>
    component.location + component.scale * familyOf(component).quantile(side * z, component.shape);
  return [at(-1), at(1)];
}

/** The integral of a component's weighted density times f. */
function integralOver(component: Component, [from, to]: Interval, f: (x: number) => number): number {
  const [first, last] = rangeOf(component, 8);
  const [low, high] = [Math.max(first, from), Math.min(last, to)];
  return low < high ? component.weight * integrate((x) => densityOf(component, x) * f(x), low, high) : 0;
}

/** Simpson's rule serves, except near an end of the component, or where it is no wider than the cell. */
function massOver(component: Component, cell: Interval): number {
  const [low, high] = cell;
  const [first, last] = rangeOf(component, 8);
  const margin = 10 * (high - low);
  if (low < first + margin || high > last - margin || last - first < 10 * margin)
    return integralOver(component, cell, () => 1);
  const sum = densityOf(component, low) + 4 * densityOf(component, (low + high) / 2) + densityOf(component, high);
  return (component.weight * sum * (high - low)) / 6;
}

/** A finite mixture, with what the host needs to know of it in float64. */
export class Law {
  /** In a fixed order, so that a mixture draws the same numbers however it was written. */
  readonly components: Component[];

  constructor(components: Component[]) {
    const spelling = (component: Component): string => JSON.stringify(Law.spell(component));
    this.components = components.toSorted((a, b) => (spelling(a) < spelling(b) ? -1 : 1));
  }

  private static spell({ family, location, scale, shape, weight }: Component): unknown[] {
    return [family, ...[location, scale, shape, weight].map((number) => Number(number.toPrecision(12)))];
  }

  /** Seeds are derived from this, so it must not change. */
  get canonical(): unknown[] {
    return this.components.map(Law.spell);
  }

  /** The interval that holds each component out to z standard deviations. */
  range(z: number): Interval {
    const ends = this.components.flatMap((component) => rangeOf(component, z));
    return [Math.min(...ends), Math.max(...ends)];
  }

  /** About the smallest sd of a component. */
  get finestScale(): number {
    return Math.min(
      ...this.components.map((component) => rangeOf(component, 1)).map(([low, high]) => (high - low) / 2),
    );
  }

  /** A point among the bulk of the draws. */
  get middle(): number {
    return this.components.reduce((sum, component) => sum + component.weight * rangeOf(component, 0)[0], 0);
  }

  density(x: number): number {
    return this.components.reduce((sum, component) => sum + component.weight * densityOf(component, x), 0);
  }

  /** E exp(iu(X − about)). */
  characteristic(u: number, about: number): Complex {
    const sum: Complex = [0, 0];
    for (const component of this.components) {
      const [a, b] = familyOf(component).characteristic(u * component.scale, component.shape);
      const [c, d] = polar(component.weight, u * (component.location - about));
      sum[0] += a * c - b * d;
      sum[1] += a * d + b * c;
    }
    return sum;
  }

  /** The integral of the product of two densities. */
  innerProduct(other: Law): number {
    let sum = 0;
    for (const a of this.components) {
      for (const b of other.components) sum += b.weight * integralOver(a, rangeOf(b, 8), (x) => densityOf(b, x));
    }
    return sum;
  }

  squaredNorm(): number {
    return this.innerProduct(this);
  }

  /** The mass of each of some equal cells, the first of which is centred on `from`. */
  masses(from: number, step: number, cells: number): Float64Array {
    return new Float64Array(cells).map((_, i) => {
      const cell: Interval = [from + (i - 0.5) * step, from + (i + 0.5) * step];
      return this.components.reduce((sum, component) => sum + massOver(component, cell), 0);
    });
  }

  /** The `components` of shaders/law.wgsl, for draws measured from `origin`. */
  records(origin = 0): Fields[] {
    let cumulative = 0;
    return this.components.map((component, i, { length }) => {
      cumulative += component.weight;
      const { location, scale, shape } = component;
      const family = familyOf(component).code;
      return {
        family,
        cumulative_weight: i === length - 1 ? 1 : cumulative,
        location: location - origin,
        scale,
        shape,
      };
    });
  }
}
