// The closed form of up to three compartments y, with or without a depot a that feeds them:
//   da/dt = kappa a,   dy/dt = B y + u a + b.
// With B's eigenvalues lambda_i and its spectral projectors P_i,
//   y(t) = sum over i of P_i ( exp(lambda_i t) y + E(lambda_i, kappa) u a + E(lambda_i, 0) b ),
// where E(r, s) = (exp(r t) - exp(s t)) / (r - s), which has a series where the rates coincide. Where B's own do, or
// are not real, the form says so and the caller uses its general method.
// Uses models/nlme/odes/dual.wgsl, maths/finite.wgsl

// The number of states.
override N: u32;
// The number of compartments, which is 0 where no closed form is used, and the state that each is.
override COMPARTMENTS: u32;
override COMPARTMENT: array<u32, max(COMPARTMENTS, 1u)>;
// The state that is the depot, or N for none.
override DEPOT: u32;
// Whether b can be other than 0, and whether the coefficients depend on the row.
override HAS_INPUT: bool;
override VARIES_BY_ROW: bool;
// A and b in dy/dt = A y + b, as a map. The rows of states that are not linear are 0.
override fn coefficients_of(x: Parameters, subject: SubjectColumns, row: Row, clock: Wide, y: State, defined: ptr<function, bool>, orders: u32) -> Flow;

alias State = array<array<f32, N>, ORDERS>;
// An affine map: N rows of N coefficients and a constant.
const WIDTH = N + 1u;
alias Flow = array<array<f32, N * WIDTH>, ORDERS>;

const M = max(COMPARTMENTS, 1u);
alias Amounts = array<Dual, M>;
alias Block = array<Amounts, M>;

// Eigenvalues must differ by this share of the larger.
const LEAST_GAP = 0.03;
// An amount may be so small a share of the terms that it is the sum of.
const MOST_CANCELLING = 2e-3;

struct Spectrum {
  // Fastest first.
  rates: Amounts,
  // Of all but the first, which is the identity less these.
  projectors: array<Block, max(M - 1u, 1u)>,
  kappa: Dual,
  u: Amounts,
  b: Amounts,
  is_usable: bool,
}

fn entry_of(system: Flow, row: u32, column: u32) -> Dual {
  var entry = Dual();
  for (var d = 0u; d < ORDERS; d++) { entry[d] = system[d][row * WIDTH + column]; }
  return entry;
}

// B less a rate times the identity.
fn shifted_block(block: Block, rate: Dual) -> Block {
  var shifted = block;
  for (var i = 0u; i < M; i++) { shifted[i][i] = dual_plus(block[i][i], -1.0, rate); }
  return shifted;
}

// The determinant of rows (i, j) and columns (k, l).
fn minor(block: Block, i: u32, j: u32, k: u32, l: u32) -> Dual {
  return dual_plus(dual_product(block[i % M][k % M], block[j % M][l % M]), -1.0, dual_product(block[i % M][l % M], block[j % M][k % M]));
}

// The roots of x^2 - sum x + product, the more negative first. Neither is a difference of near equals.
fn quadratic_roots(sum: Dual, product: Dual) -> array<Dual, 2> {
  let gap = sqrt(max(sum[0] * sum[0] - 4.0 * product[0], 1e-30));
  let value = min(0.5 * (sum[0] - gap), -1e-30);
  let fast = dual_function(value, -value / gap, sum, 1.0 / gap, product);
  return array(fast, dual_quotient(product, fast));
}

// The most negative root of x^3 - trace x^2 + pairs x - determinant, by Newton's method from Samuelson's bound.
fn fastest_root(trace: Dual, pairs: Dual, determinant: Dual) -> Dual {
  var x = (trace[0] - 2.0 * sqrt(max(trace[0] * trace[0] - 3.0 * pairs[0], 0.0))) / 3.0;
  var slope = 1.0;
  for (var i = 0u; i < 8u; i++) {
    slope = max((3.0 * x - 2.0 * trace[0]) * x + pairs[0], 1e-30);
    x -= (((x - trace[0]) * x + pairs[0]) * x - determinant[0]) / slope;
  }
  return dual_function(x, x / slope, dual_plus(dual_plus(Dual(), x, trace), -1.0, pairs), 1.0 / slope, determinant);
}

fn eigenvalues(block: Block) -> Amounts {
  var trace = Dual();
  for (var i = 0u; i < M; i++) { trace = dual_plus(trace, 1.0, block[i][i]); }
  var rates = Amounts();
  rates[0] = trace;
  var last = quadratic_roots(trace, minor(block, 0u, 1u, 0u, 1u));
  if (M == 3u) {
    var pairs = Dual();
    var determinant = Dual();
    for (var i = 0u; i < M; i++) {
      pairs = dual_plus(pairs, 1.0, minor(block, i, i + 1u, i, i + 1u));
      determinant = dual_plus(determinant, 1.0, dual_product(block[0][i], minor(block, 1u, 2u, i + 1u, i + 2u)));
    }
    rates[0] = fastest_root(trace, pairs, determinant);
    let product = dual_quotient(determinant, rates[0]);
    last = quadratic_roots(dual_quotient(dual_plus(pairs, -1.0, product), rates[0]), product);
  }
  for (var i = 0u; i < select(0u, 2u, M > 1u); i++) { rates[(M + i - 2u) % M] = last[i]; }
  return rates;
}

// P_i is the product over the other rates of (B - lambda_j) / (lambda_i - lambda_j).
fn projector(block: Block, rates: Amounts, own: u32) -> Block {
  var result = shifted_block(block, rates[(own + 1u) % M]);
  var divisor = dual_plus(rates[own], -1.0, rates[(own + 1u) % M]);
  if (M == 3u) {
    let first = result;
    let second = shifted_block(block, rates[(own + 2u) % M]);
    result = Block();
    for (var k = 0u; k < M * M * M; k++) {
      result[k / M / M][k % M] = dual_plus(result[k / M / M][k % M], 1.0, dual_product(first[k / M / M][k / M % M], second[k / M % M][k % M]));
    }
    divisor = dual_product(divisor, dual_plus(rates[own], -1.0, rates[(own + 2u) % M]));
  }
  let factor = dual_quotient(dual_constant(1.0), divisor);
  for (var k = 0u; k < M * M; k++) { result[k / M][k % M] = dual_product(result[k / M][k % M], factor); }
  return result;
}

fn spectrum_of(x: Parameters, subject: SubjectColumns, row: Row) -> Spectrum {
  var spectrum = Spectrum();
  if (COMPARTMENTS == 0u) { return spectrum; }
  var is_usable = true;
  let system = coefficients_of(x, subject, row, Wide(), State(), &is_usable, ORDERS);
  var block = Block();
  for (var i = 0u; i < M; i++) {
    for (var j = 0u; j < M; j++) { block[i][j] = entry_of(system, COMPARTMENT[i], COMPARTMENT[j]); }
    spectrum.u[i] = entry_of(system, COMPARTMENT[i], DEPOT);
    spectrum.b[i] = entry_of(system, COMPARTMENT[i], N);
  }
  spectrum.kappa = entry_of(system, DEPOT % N, DEPOT);
  spectrum.rates = eigenvalues(block);
  // Rates that add up to B's trace are its eigenvalues.
  var excess = spectrum.rates[0][0] - block[0][0][0];
  for (var i = 1u; i < M; i++) {
    spectrum.projectors[i - 1u] = projector(block, spectrum.rates, i);
    excess += spectrum.rates[i][0] - block[i][i][0];
    is_usable &= spectrum.rates[i][0] - spectrum.rates[i - 1u][0] > -LEAST_GAP * spectrum.rates[i - 1u][0];
  }
  spectrum.is_usable = is_usable & is_finite(excess) & (abs(excess) <= 2e-6 * abs(spectrum.rates[0][0]));
  return spectrum;
}

// A rate, and exp(rate t).
struct Decay {
  rate: Dual,
  factor: Dual,
}

fn decay_over(rate: Dual, t: f32) -> Decay {
  let factor = exp(rate[0] * t);
  return Decay(rate, dual_function(factor, t * factor, rate, 0.0, Dual()));
}

// E(r, s), which is t exp(s t) phi((r - s) t) with phi(x) = (exp(x) - 1) / x.
fn convolved(r: Decay, s: Decay, t: f32) -> Dual {
  let x = (r.rate[0] - s.rate[0]) * t;
  let is_near = abs(x) < 0.3;
  let phi = 1.0 + x * (1.0 / 2.0 + x * (1.0 / 6.0 + x * (1.0 / 24.0 + x * (1.0 / 120.0 + x * (1.0 / 720.0)))));
  let phi_slope = 1.0 / 2.0 + x * (1.0 / 3.0 + x * (1.0 / 8.0 + x * (1.0 / 30.0 + x * (1.0 / 144.0))));
  let inverse = t / select(x, 1.0, is_near);
  let value = select((r.factor[0] - s.factor[0]) * inverse, t * s.factor[0] * phi, is_near);
  let by_r = select((t * r.factor[0] - value) * inverse, t * t * s.factor[0] * phi_slope, is_near);
  let by_s = select((value - t * s.factor[0]) * inverse, t * value - by_r, is_near);
  return dual_function(value, by_r, r.rate, by_s, s.rate);
}

fn amount_in(state: State, i: u32) -> Dual {
  var amount = Dual();
  for (var d = 0u; d < ORDERS; d++) { amount[d] = state[d][i]; }
  return amount;
}

struct Evolved {
  state: State,
  // False where an amount is so small beside its terms that float32 has lost its digits.
  is_precise: bool,
}

// Writes the compartments and the depot, a time t after `start`, over those of `others`.
fn evolved(spectrum: Spectrum, start: State, inflow: State, t: f32, others: State, orders: u32) -> Evolved {
  var result = Evolved(others, true);
  let depot = decay_over(spectrum.kappa, t);
  let still = Decay(Dual(), dual_constant(1.0));
  var parts = Block();
  for (var i = 0u; i < M; i++) {
    let own = decay_over(spectrum.rates[i], t);
    let fed = dual_product(convolved(own, depot, t), amount_in(start, DEPOT % N));
    let filled = convolved(own, still, t);
    for (var j = 0u; j < M; j++) {
      parts[i][j] = dual_product(own.factor, amount_in(start, COMPARTMENT[j]));
      if (DEPOT < N) { parts[i][j] = dual_plus(parts[i][j], 1.0, dual_product(fed, spectrum.u[j])); }
      if (HAS_INPUT) { parts[i][j] = dual_plus(parts[i][j], 1.0, dual_product(filled, dual_plus(spectrum.b[j], 1.0, amount_in(inflow, COMPARTMENT[j])))); }
    }
  }
  for (var j = 0u; j < M; j++) {
    var amount = parts[0][j];
    var terms = 0.0;
    for (var k = M; k < M * M; k++) {
      let weight = spectrum.projectors[k / M - 1u][j][k % M];
      amount = dual_plus(amount, 1.0, dual_product(weight, dual_plus(parts[k / M][k % M], -1.0, parts[0][k % M])));
      terms += abs(weight[0]) * (abs(parts[k / M][k % M][0]) + abs(parts[0][k % M][0]));
    }
    result.is_precise &= abs(amount[0]) >= MOST_CANCELLING * terms;
    for (var d = 0u; d < orders; d++) { result.state[d][COMPARTMENT[j]] = amount[d]; }
  }
  let left = dual_product(depot.factor, amount_in(start, DEPOT % N));
  for (var d = 0u; d < select(0u, orders, DEPOT < N); d++) { result.state[d][DEPOT % N] = left[d]; }
  return result;
}
