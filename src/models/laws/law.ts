import { sum } from "d3-array";
import type { Fields } from "../../engine/records.ts";
import { Shader } from "../../engine/shader.ts";
import { integrate } from "../../maths/quadrature.ts";
import { type Complex, FAMILIES, type Family, KNOWN_FAMILIES, type KnownFamily, polar } from "./families.ts";

export interface Component {
  weight: number;
  family: keyof typeof FAMILIES;
  location: number;
  /** 0 for a point mass. */
  scale: number;
  shape: number;
  /** A second shape. */
  second?: number;
}

export type Interval = [low: number, high: number];

const familyOf = (component: Component): Family => FAMILIES[component.family];
/** `densityLaw` lets through no other. */
const knownOf = ({ family }: Component): KnownFamily => KNOWN_FAMILIES[family as keyof typeof KNOWN_FAMILIES];

function densityOf(component: Component, x: number): number {
  const { location, scale, shape } = component;
  return knownOf(component).density((x - location) / scale, shape) / scale;
}

function rangeOf(component: Component, z: number): Interval {
  const at = (side: number): number =>
    component.location +
    component.scale * familyOf(component).quantile(side * z, component.shape, component.second ?? 0);
  return [at(-1), at(1)];
}

/** The integral of a component's weighted density times f. */
function integralOver(component: Component, [from, to]: Interval, f: (x: number) => number): number {
  const [first, last] = rangeOf(component, 8);
  const [low, high] = [Math.max(first, from), Math.min(last, to)];
  return low < high ? component.weight * integrate((x) => densityOf(component, x) * f(x), low, high) : 0;
}

/** A finite mixture, with what the host needs to know of it in float64. */
export class Law {
  /** In a fixed order, so that a mixture draws the same numbers however it was written. */
  readonly components: Component[];

  constructor(components: Component[]) {
    const spelling = (component: Component): string => JSON.stringify(Law.spell(component));
    this.components = components.toSorted((a, b) => (spelling(a) < spelling(b) ? -1 : 1));
  }

  private static spell({ family, location, scale, shape, weight, second }: Component): unknown[] {
    return [
      family,
      ...[location, scale, shape, weight, ...(second ? [second] : [])].map((number) => Number(number.toPrecision(12))),
    ];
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

  /** A point among the bulk of the draws. */
  get middle(): number {
    return this.components.reduce((sum, component) => sum + component.weight * rangeOf(component, 0)[0], 0);
  }

  get hasRareFamily(): boolean {
    return this.components.some(({ family }) => !(family in KNOWN_FAMILIES));
  }

  /** Moved and scaled to a mean of 0 and a variance of 1. Undefined where its variance is 0 or infinite. */
  standardised(): Law | undefined {
    const parts = this.components.map((component) => {
      const { weight, location, scale, shape, second = 0 } = component;
      const [mean, variance] = familyOf(component).moments(shape, second);
      return { weight, mean: location + scale * mean, variance: scale * scale * variance };
    });
    const mean = sum(parts, (part) => part.weight * part.mean);
    const sd = Math.sqrt(sum(parts, (part) => part.weight * (part.variance + (part.mean - mean) ** 2)));
    if (!(sd > 0 && sd < Infinity)) return undefined;
    return new Law(
      this.components.map((each) => ({ ...each, location: (each.location - mean) / sd, scale: each.scale / sd })),
    );
  }

  /** The components that come within an interval, with their weights as they are. */
  near([from, to]: Interval): Law {
    return new Law(
      this.components.filter((component) => rangeOf(component, 8)[0] < to && rangeOf(component, 8)[1] > from),
    );
  }

  density(x: number): number {
    return this.components.reduce((sum, component) => sum + component.weight * densityOf(component, x), 0);
  }

  /** E exp(iu(X − about)). */
  characteristic(u: number, about: number): Complex {
    const sum: Complex = [0, 0];
    for (const component of this.components) {
      const [a, b] = knownOf(component).characteristic(u * component.scale, component.shape);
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

  /** The `components` of shaders/models/laws/law.wgsl, for draws measured from `origin`. */
  records(origin = 0): Fields[] {
    const { constants } = Shader.of(["models/laws/law.wgsl"], { HAS_RARE_FAMILIES: true });
    let cumulative = 0;
    return this.components.map((component, i, { length }) => {
      cumulative += component.weight;
      const { location, scale, shape, second = 0 } = component;
      const family = constants[component.family.toUpperCase()];
      return {
        family,
        cumulative_weight: i === length - 1 ? 1 : cumulative,
        location: location - origin,
        scale,
        shape,
        second,
      };
    });
  }
}
