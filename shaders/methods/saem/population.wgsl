// What SAEM carries from one iteration to the next, and the sums that an iteration gathers.
// Uses methods/saem/moves.wgsl

// The M-step moves theta along several directions at once. Each is one term, changed by one of the moves of moves.wgsl.
override DIRECTIONS: u32;
override DIRECTION_TERM: array<u32, max(DIRECTIONS, 1u)>;
override DIRECTION_MOVE: array<u32, max(DIRECTIONS, 1u)>;
// Whether it needs derivatives of p(y | u). Classical SAEM with an additive error needs only the sum of squares.
override USES_GRADIENTS: bool;
// The sweeps that solve its linear systems. One is enough where those are diagonal.
override SOLVER_SWEEPS: u32;

struct Schedule {
  // Iterations with a gain of 1. The first `burn_in` leave theta alone, and the first `annealing` cool it slowly.
  exploration: u32,
  burn_in: u32,
  annealing: u32,
  iterations: u32,
  // The iterations at which this dispatch starts and stops.
  resume_at: u32,
  pause_at: u32,
  // Subjects that an iteration samples.
  batch: u32,
  // The first slots of the batch keep their traces.
  traced: u32,
}

@group(0) @binding(14) var<uniform> schedule: Schedule;

// How far the M-step goes along each direction.
alias Stride = array<f32, max(DIRECTIONS, 1u)>;

struct Population {
  iteration: u32,
  // Theta before the last M-step's stride, and before its change of the sds, which is by the factor `widening`.
  origin: Theta,
  stride: Stride,
  widening: Effects,
  // The old error variance over the new.
  misfit_factor: f32,
  // The share of Newton's step that is taken.
  trust: f32,
  // How many times running the stride has made the fit worse, so that chains go back and take a shorter one.
  retreats: u32,
  // The sds of the random walk's jumps, and their factor when all components jump at once.
  steps: Effects,
  block_step: f32,
  // The sum over iterations of the share of candidates whose ODEs could not be solved.
  unsolved: f32,
}

fn theta_of(population: Population) -> Theta {
  var theta = population.origin;
  for (var p = 0u; p < P; p++) { theta.scales[p] *= population.widening[p]; }
  for (var d = 0u; d < DIRECTIONS; d++) {
    let term = DIRECTION_TERM[d];
    if (term < SD_TERMS) {
      theta.coefficients[term] += population.stride[d] * population.origin.scales[OWNER[term]];
    } else {
      theta.scales[term - SD_TERMS] *= 1.0 + population.stride[d];
    }
  }
  return theta;
}

// Sums over units, in one list so that they can be reduced in a loop.
const GRADIENT = 0u;
const CURVATURE = GRADIENT + DIRECTIONS;
const MOMENTS = CURVATURE + DIRECTIONS * (DIRECTIONS + 1u) / 2u;
const ERROR_GRADIENT = MOMENTS + P * (P + 1u) / 2u;
const ERROR_WEIGHTS = ERROR_GRADIENT + 2u * RESPONSES;
// For each component, and then for the block.
const ACCEPTED = ERROR_WEIGHTS + 3u * RESPONSES;
const SAMPLED = ACCEPTED + P + 1u;
// The rise in -2 log p(y, u) that the last M-step caused.
const WORSENING = SAMPLED + 1u;
// The share of candidates whose ODEs could not be solved.
const UNSOLVED = WORSENING + 1u;
const STATISTICS = UNSOLVED + 1u;

alias Statistics = array<f32, STATISTICS>;
