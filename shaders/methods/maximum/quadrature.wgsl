// One subject's likelihood by adaptive Gauss-Hermite quadrature (Pinheiro and Bates 1995), and its derivatives:
//   L = det(H)^(-1/2) sum over nodes k of w_k pi(v_k) / phi(z_k),   v_k = mode + U z_k,
// where H = I + F' A F = (U U')^-1 is the curvature at the mode, with A = J' W J. With the one node z = 0 this is
// Laplace's approximation.
//
// The score is that of this very sum, so it has three parts: the mean gradient of log p(y | v) at the nodes, what the
// change of H adds, and what the move of the mode adds. The last two vanish as the nodes grow many. They need the
// formula's second derivatives, which are central differences of its first.
// Uses methods/maximum/marginal.wgsl

// Whether any probe has more than one node.
override HAS_NODES: bool;
// Whether pi is exactly normal, so that one step finds its mode.
override IS_LINEAR: bool;
// Whether any effect moves a kink of the prediction, as a lag does, and which do.
override IS_KINKED: bool;
override MOVES_KINK: array<bool, P>;
// The number of directions in which A changes, other than in proportion, and a list of them. A direction is a
// parameter q, or Q + k for the logarithm of the k-th sd of the errors.
override BENDS: u32;
override BENT: array<u32, max(BENDS, 1u)>;

const DIRECTIONS = Q + 2u * RESPONSES;
// Differences go this share of a conditional sd either way, and this far in the logarithm of an error's sd.
const DIFFERENCE = 0.1;
const ERROR_DIFFERENCE = 0.02;
// Beyond a kink a row may no longer pull on an effect, so the last mode alone is no safe start.
const KINK_SEARCHES = 6u;
// A mode from which Newton's step would still gain this much in -2 log pi lies on a kink, which is so much stiffer.
const UNFINISHED = 0.01;
const KINK_STIFFNESS = 100.0;

// The rule of n nodes starts at n (n - 1) / 2.
struct Node {
  z: f32,
  // log(w / phi(z)), up to a constant that makes it 0 for one node.
  log_weight: f32,
}

@group(0) @binding(18) var<storage, read> hermite: array<Node>;

// Means over the nodes, each weighted by its part of L.
struct NodeSums {
  weight: f32,
  // The gradient d of log pi, and z (U' d)'.
  slope: Effects,
  stretch: Matrix,
}

fn add_node(pi: Conditional, root: Matrix, z: Effects, v: Effects, weight: f32, there: Derivatives, nodes: ptr<function, NodeSums>, sum: ptr<function, Integral>) {
  let slope = slope_of(pi, v, there);
  (*nodes).weight += weight;
  (*nodes).slope = plus((*nodes).slope, weight, slope);
  for (var p = 0u; p < P; p++) {
    (*nodes).stretch[p] = plus((*nodes).stretch[p], weight * z[p], solve_lower(root, slope));
    (*sum).factor[p] = plus((*sum).factor[p], weight * there.gradient[p], v);
  }
  for (var q = 0u; q < Q; q++) { (*sum).means[q] += weight * there.gradient[q]; }
  for (var k = 0u; k < 2u * RESPONSES; k++) { (*sum).errors[k] += weight * there.errors[k / 2u].gradient[k % 2u]; }
}

// A probe's `draws` are the nodes of all effects together. `objective` is -2 log pi at the mode.
fn add_nodes(pi: Conditional, probe: Probe, root: Matrix, objective: f32, nodes: ptr<function, NodeSums>, sum: ptr<function, Integral>) {
  let n = u32(exp(log(f32(probe.draws)) / f32(P)) + 0.5);
  for (var k = 0u; k < probe.draws; k++) {
    var z = Effects();
    var log_weight = 0.0;
    var digits = k;
    for (var p = 0u; p < P; p++) {
      let node = hermite[n * (n - 1u) / 2u + digits % n];
      z[p] = node.z;
      log_weight += node.log_weight;
      digits /= n;
    }
    let v = plus((*sum).mode, 1.0, solve_upper(root, z));
    let there = derivatives_at(pi, v);
    log_weight += 0.5 * (objective - there.misfit - inner(v, v));
    // A node with no weight may have gradients that overflow.
    if (log_weight < -60.0) { continue; }
    let weight = exp(min(log_weight, 30.0));
    add_node(pi, root, z, v, weight, there, nodes, sum);
    if (probe.describes && n > 2u) { add_description(pi, (*sum).mode, v, weight, &(*sum).description); }
  }
}

// B, such that a change dH adds -trace(B dH) / 2 to log L, through its determinant and by moving the nodes.
fn weight_of_curvature(root: Matrix, nodes: NodeSums) -> Matrix {
  var half = identity();
  for (var p = 0u; p < P; p++) {
    for (var s = 0u; s < P; s++) { half[p][s] += nodes.stretch[max(p, s)][min(p, s)] / nodes.weight; }
    half[p] = solve_upper(root, half[p]);
  }
  var whole = transposed(half);
  for (var p = 0u; p < P; p++) { whole[p] = solve_upper(root, whole[p]); }
  return whole;
}

// How the data's part of log pi changes along each direction.
struct Bends {
  // The fall of its gradient in the effects' parameters. Along those, these are the rows of the true Hessian.
  falls: array<Parameters, DIRECTIONS>,
  // What the change of A adds to log L.
  tilts: array<f32, DIRECTIONS>,
}

// -trace(F B F' A) / 2
fn tilt_of(spread: Matrix, curvature: Curvature) -> f32 {
  var sum = 0.0;
  for (var p = 0u; p < P; p++) {
    for (var s = 0u; s < P; s++) { sum -= 0.5 * spread[p][s] * curvature[p][s]; }
  }
  return sum;
}

// pi, moved a little along one direction, and the length of that move as float32 has it.
struct Nudged {
  pi: Conditional,
  length: f32,
}

fn nudged(pi: Conditional, centre: Derivatives, direction: u32, side: f32) -> Nudged {
  var moved = Nudged(pi, side * ERROR_DIFFERENCE);
  for (var q = 0u; q < Q; q++) {
    // An sd near 0 is no measure of how far the formula stays smooth.
    let size = select(abs(pi.means[q]), 1.0, TRANSFORMED[q]);
    let prior = 2.0 * pi.theta.scales[q] / max(size, 2.0 * pi.theta.scales[q]);
    let mean = pi.means[q] + side * DIFFERENCE * pi.theta.scales[q] / sqrt(centre.curvature[q][q] + prior * prior);
    moved.pi.means[q] = select(pi.means[q], mean, direction == q);
    moved.length = select(moved.length, (mean - pi.means[q]) / pi.theta.scales[q], direction == q);
  }
  for (var k = 0u; k < select(2u * RESPONSES, 0u, PLAIN_ERROR); k++) {
    moved.pi.theta.errors[k / 2u][k % 2u] *= select(1.0, exp(side * ERROR_DIFFERENCE), direction == Q + k);
  }
  return moved;
}

// A jumps at a kink. Where the two one-sided slopes differ that much, the gentler one is that of the mode's own side.
fn beside_kink(sides: vec2f, central: f32) -> f32 {
  let gentler = select(sides.x, sides.y, abs(sides.y) < abs(sides.x));
  return select(central, gentler, abs(sides.x - sides.y) > abs(gentler));
}

// `spread` is F B F'.
fn bends_at(pi: Conditional, mode: Effects, centre: Derivatives, spread: Matrix) -> Bends {
  var bends = Bends();
  for (var q = 0u; q < Q; q++) { bends.falls[q] = centre.curvature[q]; }
  // Under one additive error, all that the data say is in proportion to 1 / sigma^2.
  for (var q = 0u; q < select(0u, Q, PLAIN_ERROR); q++) { bends.falls[Q][q] = 2.0 * centre.gradient[q]; }
  if (PLAIN_ERROR) { bends.tilts[Q] = -2.0 * tilt_of(spread, centre.curvature); }

  var below = Derivatives();
  var back = 0.0;
  var i = 0u;
  while (i < 2u * BENDS) {
    let direction = BENT[i / 2u];
    let moved = nudged(pi, centre, direction, f32(i % 2u) * 2.0 - 1.0);
    let there = derivatives_at(moved.pi, mode);
    let span = moved.length - back;
    if (i % 2u == 1u && span > 0.0 && max(there.misfit, below.misfit) < UNDEFINED) {
      for (var d = 0u; d < DIRECTIONS; d++) {
        if (d != direction) { continue; }
        for (var p = 0u; p < P; p++) { bends.falls[d][p] = (below.gradient[p] - there.gradient[p]) / span; }
        let tilts = vec2f(tilt_of(spread, below.curvature), tilt_of(spread, there.curvature));
        bends.tilts[d] = (tilts.y - tilts.x) / span;
        if (IS_KINKED) { bends.tilts[d] = beside_kink((tilts - tilt_of(spread, centre.curvature)) / vec2f(back, moved.length), bends.tilts[d]); }
      }
    }
    below = there;
    back = moved.length;
    i++;
  }
  return bends;
}

// The factor of the true Hessian of -log pi. Where that is not safely positive, H takes its place. A mode on a kink
// stays there as theta moves, as it would under a far greater curvature.
fn true_factor(pi: Conditional, centre: Derivatives, root: Matrix, is_on_kink: bool, bends: ptr<function, Bends>) -> Matrix {
  if (IS_LINEAR) { return root; }
  var hessian = Curvature();
  for (var p = 0u; p < P; p++) {
    for (var s = 0u; s < P; s++) { hessian[p][s] = 0.5 * ((*bends).falls[p][s] + (*bends).falls[s][p]); }
  }
  var matrix = precision_of(pi, hessian);
  for (var p = 0u; p < P; p++) { matrix[p][p] = max(matrix[p][p], 1e-3); }
  var factor = cholesky(matrix);
  var is_safe = !is_on_kink;
  for (var p = 0u; p < P; p++) { is_safe &= factor[p][p] > 0.1 * root[p][p]; }
  if (is_safe) { return factor; }
  hessian = centre.curvature;
  for (var p = 0u; p < P; p++) { hessian[p][p] += f32(is_on_kink && MOVES_KINK[p]) * KINK_STIFFNESS * (hessian[p][p] + 1.0); }
  for (var q = 0u; q < Q; q++) { (*bends).falls[q] = hessian[q]; }
  return precision_factor(pi, hessian);
}

// Too few nodes tell no variance, so a subject is described by points with the moments of Laplace's approximation.
fn describe_normal(pi: Conditional, root: Matrix, sum: ptr<function, Integral>) {
  for (var k = 0u; k < 2u * P; k++) {
    let axis = solve_upper(root, identity()[k / 2u]);
    add_description(pi, (*sum).mode, plus((*sum).mode, (f32(k % 2u) * 2.0 - 1.0) * sqrt(f32(P)), axis), 1.0, &(*sum).description);
  }
}

fn integral_of(pi: Conditional, probe: Probe) -> Integral {
  var sum = Integral();
  if (IS_LINEAR) {
    sum.mode = approximate(pi, load_effects(pi.unit.record, MODE_AT), 1u, LARGEST).mode;
  } else {
    var wide = probe;
    wide.searches = max(probe.searches, select(0u, KINK_SEARCHES, IS_KINKED));
    sum.mode = best_mode(pi, wide, 1e-4).mode;
  }
  let centre = derivatives_at(pi, sum.mode);
  let root = precision_factor(pi, centre.curvature);
  let objective = guarded(centre.misfit + inner(sum.mode, sum.mode));
  add_exposures(&sum, 1.0, centre);

  var nodes = NodeSums(1e-30, Effects(), Matrix());
  if (HAS_NODES) {
    add_nodes(pi, probe, root, objective, &nodes, &sum);
  } else {
    add_node(pi, root, Effects(), sum.mode, 1.0, centre, &nodes, &sum);
  }
  if (probe.describes && sum.description.weight == 0.0) { describe_normal(pi, root, &sum); }

  let weights = weight_of_curvature(root, nodes);
  var carried = Matrix();
  for (var p = 0u; p < P; p++) { carried[p] = effects_at(pi, weights[p]); }
  var spread = transposed(carried);
  for (var p = 0u; p < P; p++) { spread[p] = effects_at(pi, spread[p]); }
  var bends = bends_at(pi, sum.mode, centre, spread);

  // What log L gains as the mode moves, and how far the mode would move for that pull.
  var tilts = Parameters();
  for (var p = 0u; p < P; p++) { tilts[p] = bends.tilts[p]; }
  let pull = plus(along_effects(pi, tilts), 1.0 / nodes.weight, nodes.slope);
  let slope = slope_of(pi, sum.mode, centre);
  let is_on_kink = IS_KINKED && inner(slope, solve(root, slope)) > UNFINISHED;
  let hessian = true_factor(pi, centre, root, is_on_kink, &bends);
  let response = solve(hessian, pull);
  var more = bends.tilts;
  for (var d = 0u; d < DIRECTIONS; d++) { more[d] -= inner(response, along_effects(pi, bends.falls[d])); }

  for (var q = 0u; q < Q; q++) { sum.means[q] = sum.means[q] / nodes.weight + more[q]; }
  for (var k = 0u; k < 2u * RESPONSES; k++) { sum.errors[k] = sum.errors[k] / nodes.weight + more[Q + k]; }
  for (var p = 0u; p < P; p++) {
    for (var s = 0u; s < P; s++) {
      sum.factor[p][s] = sum.factor[p][s] / nodes.weight + more[p] * sum.mode[s] + centre.gradient[p] * response[s];
      for (var t = 0u; t < P; t++) { sum.factor[p][s] -= centre.curvature[p][t] * carried[s][t]; }
    }
  }

  // The search for the mode stopped just short of it. One step of Newton's method tells what that leaves out.
  let rest = solve(hessian, slope);
  sum.laplace = objective + log_determinant(root);
  sum.correction = log(nodes.weight);
  if (inner(slope, rest) < UNFINISHED && !is_on_kink) {
    sum.correction += inner(plus(pull, select(0.0, -0.5, probe.draws == 1u), slope), rest);
    sum.mode = plus(sum.mode, f32(!probe.describes), rest);
  }
  return sum;
}
