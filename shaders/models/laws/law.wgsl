// Draws from a mixture of normal, gamma, lognormal and uniform laws.
// Uses maths/random.wgsl

// The families, whose numbers the host reads here.
const NORMAL = 0u;
const GAMMA = 1u;
const LOGNORMAL = 2u;
const UNIFORM = 3u;

// location + scale X, where X is N(0, 1), Gamma(shape, 1), exp(shape N(0, 1)) or U(0, 1).
struct Component {
  family: u32,
  // The weight of this component and those before it: exactly 1 for the last of a mixture.
  cumulative_weight: f32,
  location: f32,
  scale: f32,
  shape: f32,
}

@group(0) @binding(30) var<storage, read> components: array<Component>;

// `first` is the index of the mixture's first component.
fn draw_from_law(stream: ptr<function, Stream>, first: u32) -> f32 {
  let u = draw_uniform(stream);
  var index = first;
  while (components[index].cumulative_weight < u) { index++; }
  let component = components[index];

  var x = 0.0;
  if (component.family == GAMMA) {
    x = draw_gamma(stream, component.shape);
  } else if (component.family == UNIFORM) {
    x = draw_uniform(stream);
  } else {
    x = draw_normals(stream).x;
    if (component.family == LOGNORMAL) { x = exp(component.shape * x); }
  }
  return component.location + component.scale * x;
}
