// Importance samples of one subject's whitened effects v. They are the points of randomly shifted lattices, taken
// through the logistic quantile function, whose heavy tails make every weight vanish at the edge of the unit cube.
// Lattices then converge far faster than independent draws. Most lie about a normal proposal, which starts as
// Laplace's approximation. Others lie about the prior, which keeps weights bounded whatever the conditional law's
// shape (Hesterberg 1995).
// Uses methods/conditional/mode.wgsl

// For each effect, its coordinate of the lattice. It is the same in every model of a study, so nested fits share draws.
override DIMENSION: array<u32, P>;

// From a component-by-component search for the least worst-case error at every size from 4 to 2^14 points.
const LATTICE = array(
  1u, 3433u, 2937u, 6693u, 2471u, 3105u, 6131u, 1209u, 5987u, 1971u, 3949u, 7807u,
  3311u, 2377u, 5947u, 5273u, 3135u, 457u, 2393u, 3533u, 6423u, 1527u, 3043u, 2465u,
);
// A wider law suits the lattice, but wastes draws in many dimensions.
const LOGISTIC_SCALE = select(0.62, 0.75, P <= 5u);
const WIDENING = 3.0;
const FAINT = 0.02;

// Each is 2^32 times a coordinate in the unit cube.
alias Point = array<u32, P>;

fn random_shift(stream: Stream) -> Point {
  var shift = Point();
  for (var p = 0u; p < P; p++) { shift[p] = threefry(stream, vec4u(DIMENSION[p] / 4u))[DIMENSION[p] % 4u]; }
  return shift;
}

// Point i of a lattice whose points are `spacing` apart along the first axis.
fn logistic_point(shift: Point, spacing: u32, i: u32) -> Effects {
  var z = Effects();
  for (var p = 0u; p < P; p++) {
    let bits = shift[p] + i * spacing * LATTICE[DIMENSION[p]];
    z[p] = LOGISTIC_SCALE * log(uniform_from(bits) / uniform_from(0xffffffffu - bits));
  }
  return z;
}

// Up to a constant factor.
fn logistic_density(z: Effects) -> f32 {
  var distance = 0.0;
  var divisor = 1.0;
  for (var p = 0u; p < P; p++) {
    distance += abs(z[p]);
    divisor *= 1.0 + exp(abs(z[p]) * (-1.0 / LOGISTIC_SCALE));
  }
  return exp(distance * (-1.0 / LOGISTIC_SCALE)) / (divisor * divisor);
}

// A normal law about which draws are made, with the Cholesky factor of its inverse covariance. `volume` is the root of
// its covariance's determinant.
struct Proposal {
  mean: Effects,
  factor: Matrix,
  volume: f32,
}

fn proposal_at(mean: Effects, factor: Matrix) -> Proposal {
  return Proposal(mean, factor, exp(-0.5 * log_determinant(factor)));
}

struct Draw {
  v: Effects,
  // Its standard coordinates under the proposal.
  z: Effects,
  // The density of the mixture from which it came, up to a constant factor.
  density: f32,
}

// The score in an sd near 0 is a small covariance beside the noise from the other effects, which cancels between
// draws that differ only in the sign of that effect. These signs are -1 where the data say so little.
fn mirror_of(informed: Matrix) -> Effects {
  var signs = Effects();
  for (var p = 0u; p < P; p++) { signs[p] = select(1.0, -1.0, SMOOTH[p] && informed[p][p] < FAINT); }
  return signs;
}

// Draw i: `count` about the proposal, a quarter as many about the prior, and where `is_wide` as many again about a
// wider proposal, which reaches a second mode or a curved tail nearby.
fn importance_draw(proposal: Proposal, shift: Point, mirror: Effects, count: u32, is_wide: bool, i: u32) -> Draw {
  let is_paired = inner(mirror, mirror) > inner(mirror, scaled(mirror, mirror));
  let spacing = 0xffffffffu / count + 1u;
  var v = logistic_point(shift, select(4u * spacing, spacing, i < count), select(i, i & 0xfffffffeu, is_paired));
  if (i % 2u == 1u) { v = scaled(mirror, v); }
  var z = plus(Effects(), select(-WIDENING, 1.0, i < count), v);
  if (i < count || i >= count + count / 4u) {
    v = plus(proposal.mean, 1.0, solve_upper(proposal.factor, z));
  } else {
    z = transposed_product(proposal.factor, plus(v, -1.0, proposal.mean));
  }
  var density = logistic_density(z) + 0.25 * proposal.volume * logistic_density(v) + 1e-30;
  if (is_wide) { density += 0.25 * exp(-f32(P) * log(WIDENING)) * logistic_density(plus(Effects(), 1.0 / WIDENING, z)); }
  return Draw(v, z, density);
}

// Sums over draws of the importance weights of pi, and of the proposal's normal law, whose integral is known.
struct Tally {
  conditional: f32,
  normal: f32,
  // For a pilot: the weights' geometric mean, and the square, mean and second moments under pi.
  overlap: f32,
  squares: f32,
  z: Effects,
  zz: Matrix,
}

fn add_draw(tally: ptr<function, Tally>, draw: Draw, weight: f32, is_pilot: bool) {
  let normal = exp(-0.5 * inner(draw.z, draw.z)) / draw.density;
  (*tally).conditional += weight;
  (*tally).normal += normal;
  if (!is_pilot) { return; }
  (*tally).overlap += sqrt(weight * normal);
  (*tally).squares += weight * weight;
  (*tally).z = plus((*tally).z, weight, draw.z);
  for (var p = 0u; p < P; p++) { (*tally).zz[p] = plus((*tally).zz[p], weight * draw.z[p], draw.z); }
}

// Moves the proposal towards the moments of pi that a pilot found, as far as the two differ and the pilot can tell.
fn adapted(proposal: Proposal, pilot: Tally) -> Proposal {
  let difference = 1.0 - pilot.overlap / sqrt(pilot.conditional) / sqrt(pilot.normal);
  let effective_draws = pilot.conditional / (pilot.squares / pilot.conditional + 1e-30);
  let share = clamp(200.0 * difference, 0.0, 1.0) * effective_draws / (effective_draws + f32(P));
  let mean = plus(Effects(), share / pilot.conditional, pilot.z);
  var covariance = Matrix();
  for (var p = 0u; p < P; p++) {
    covariance[p] = plus(plus(Effects(), share / pilot.conditional, pilot.zz[p]), -mean[p], mean);
    covariance[p][p] += 1.0 - share;
  }
  let root = cholesky(covariance);
  var precision_matrix = Matrix();
  for (var p = 0u; p < P; p++) { precision_matrix[p] = product(proposal.factor, solve(root, proposal.factor[p])); }
  return proposal_at(plus(proposal.mean, 1.0, solve_upper(proposal.factor, mean)), cholesky(precision_matrix));
}
