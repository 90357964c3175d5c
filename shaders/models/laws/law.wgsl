// Draws from a mixture of laws.
// Uses maths/random.wgsl

// The families, whose numbers the host reads here.
const NORMAL = 0u;
const GAMMA = 1u;
const LOGNORMAL = 2u;
const UNIFORM = 3u;
const STUDENT = 4u;
const LAPLACE = 5u;
const WEIBULL = 6u;
const BETA = 7u;

// location + scale X, where X has its family's standard law with these shapes.
struct Component {
  family: u32,
  // The weight of this component and those before it: exactly 1 for the last of a mixture.
  cumulative_weight: f32,
  location: f32,
  scale: f32,
  shape: f32,
  second: f32,
}

@group(0) @binding(30) var<storage, read> components: array<Component>;

// Whether any component is of a family past UNIFORM.
override HAS_RARE_FAMILIES: bool;

// Student's t is a normal draw over the root of a chi-square's mean, and a beta is one gamma's share of two.
fn draw_rare(stream: ptr<function, Stream>, component: Component) -> f32 {
  let exponential = -log(draw_uniform(stream));
  if (component.family == WEIBULL) { return exp(log(exponential) / component.shape); }
  if (component.family == LAPLACE) { return select(-exponential, exponential, draw_uniform(stream) < 0.5); }
  let shape = select(component.shape, 0.5 * component.shape, component.family == STUDENT);
  let gamma = max(draw_gamma(stream, shape), 1e-30);
  if (component.family == STUDENT) { return draw_normals(stream).x * sqrt(shape / gamma); }
  return gamma / (gamma + draw_gamma(stream, component.second));
}

// `first` is the index of the mixture's first component.
fn draw_from_law(stream: ptr<function, Stream>, first: u32) -> f32 {
  let u = draw_uniform(stream);
  var index = first;
  while (components[index].cumulative_weight < u) { index++; }
  let component = components[index];

  var x = 0.0;
  if (HAS_RARE_FAMILIES && component.family > UNIFORM) {
    x = draw_rare(stream, component);
  } else if (component.family == GAMMA) {
    x = draw_gamma(stream, component.shape);
  } else if (component.family == UNIFORM) {
    x = draw_uniform(stream);
  } else {
    x = draw_normals(stream).x;
    if (component.family == LOGNORMAL) { x = exp(component.shape * x); }
  }
  return component.location + component.scale * x;
}
