// The solution of dy/dt = A y + b with constant coefficients, by the matrix exponential, however stiff it is.
// Fits take the closed form of compartments.wgsl wherever that holds.
// Uses models/nlme/odes/state.wgsl

// False for the entries of a map that are always 0.
override REACHES: array<bool, N * WIDTH>;

// At a norm of 1/4 this leaves an error under 4e-7, and keeps the small entries of a long chain accurate.
const DEGREE = 3u + min(max(N, 2u), 6u);
const MOST_SQUARINGS = 60;

// a's linear part times b.
fn flow_product(a: Flow, b: Flow, orders: u32) -> Flow {
  var product = Flow();
  for (var i = 0u; i < N; i++) {
    for (var k = 0u; k < N; k++) {
      for (var j = 0u; j < select(0u, WIDTH, REACHES[i * WIDTH + k]); j++) {
        if (REACHES[k * WIDTH + j]) {
          product[0][i * WIDTH + j] += a[0][i * WIDTH + k] * b[0][k * WIDTH + j];
          for (var d = 1u; d < orders; d++) {
            product[d][i * WIDTH + j] += a[d][i * WIDTH + k] * b[0][k * WIDTH + j] + a[0][i * WIDTH + k] * b[d][k * WIDTH + j];
          }
        }
      }
    }
  }
  return product;
}

// factor (a + b)
fn flow_sum(factor: f32, a: Flow, b: Flow, orders: u32) -> Flow {
  var sum = Flow();
  for (var d = 0u; d < orders; d++) {
    for (var i = 0u; i < N; i++) {
      for (var j = i * WIDTH; j < (i + 1u) * WIDTH; j++) {
        if (REACHES[j]) { sum[d][j] = factor * (a[d][j] + b[d][j]); }
      }
    }
  }
  return sum;
}

// Applies the map twice over. `losses` holds its diagonal less 1, which float32 could not tell from the diagonal
// itself where a state is slow beside the fastest.
fn square(flow: ptr<function, Flow>, losses: ptr<function, array<f32, N>>, orders: u32) {
  let half = *flow;
  let whole = flow_product(half, half, orders);
  for (var i = 0u; i < N; i++) {
    var returning = 0.0;
    for (var j = 0u; j < WIDTH; j++) {
      if (!REACHES[i * WIDTH + j]) { continue; }
      for (var d = 0u; d < orders; d++) { (*flow)[d][i * WIDTH + j] = whole[d][i * WIDTH + j] + select(0.0, half[d][i * WIDTH + j], j == N); }
      if (j != i && j < N && REACHES[min(j, N - 1u) * WIDTH + i]) { returning += half[0][i * WIDTH + j] * half[0][min(j, N - 1u) * WIDTH + i]; }
    }
    (*losses)[i] = (*losses)[i] * (2.0 + (*losses)[i]) + returning;
    (*flow)[0][i * WIDTH + i] = select(whole[0][i * WIDTH + i], 1.0 + (*losses)[i], (*losses)[i] > -0.5);
  }
}

// Scaling and squaring of Taylor's series (Moler and Van Loan 2003).
fn flow_over(course: ptr<function, Course>, span: f32, inflow: State, losses: ptr<function, array<f32, N>>, orders: u32) -> Flow {
  var defined = true;
  var system = coefficients_of((*course).x, (*course).subject, (*course).current, Wide(), State(), &defined, orders);
  var norm = 0.0;
  for (var i = 0u; i < N; i++) {
    var row_sum = 0.0;
    for (var j = 0u; j < N; j++) { row_sum += abs(system[0][i * WIDTH + j]); }
    norm = max(norm, row_sum);
    for (var d = 0u; d < orders; d++) { system[d][i * WIDTH + N] += inflow[d][i]; }
  }
  // From the exponent of norm × span.
  let needed = i32(bitcast<u32>(norm * span) >> 23u) - 124;
  (*course).solved &= defined & (needed <= MOST_SQUARINGS);
  let squarings = u32(clamp(needed, 0, MOST_SQUARINGS));
  let small = flow_sum(span * bitcast<f32>((127u - squarings) << 23u), system, Flow(), orders);

  var flow = Flow();
  for (var k = 0u; k < DEGREE; k++) { flow = flow_sum(1.0 / f32(DEGREE - k), small, flow_product(small, flow, orders), orders); }
  for (var i = 0u; i < N; i++) {
    (*losses)[i] = flow[0][i * WIDTH + i];
    flow[0][i * WIDTH + i] += 1.0;
  }
  for (var n = 0u; n < squarings; n++) { square(&flow, losses, orders); }
  return flow;
}

// Its linear part times y, plus `share` of its constant.
fn mapped(flow: Flow, y: State, share: f32, orders: u32) -> State {
  var image = State();
  for (var d = 0u; d < orders; d++) {
    for (var i = 0u; i < N; i++) {
      image[d][i] = share * flow[d][i * WIDTH + N];
      for (var j = 0u; j < N; j++) {
        if (REACHES[i * WIDTH + j]) { image[d][i] += flow[d][i * WIDTH + j] * y[0][j] + select(0.0, flow[0][i * WIDTH + j] * y[d][j], d > 0u); }
      }
    }
  }
  return image;
}

fn solve_until(course: ptr<function, Course>, end: Wide, span: f32, inflow: State, orders: u32) {
  if (COMPARTMENTS > 0u) {
    let spectrum = spectrum_now(course);
    let closed = evolved(spectrum, (*course).state, inflow, span, (*course).state, orders);
    if (spectrum.is_usable & closed.is_precise) {
      (*course).state = closed.state;
      return;
    }
  }
  var losses = array<f32, N>();
  (*course).state = mapped(flow_over(course, span, inflow, &losses, orders), (*course).state, 1.0, orders);
}

// Where the search for a steady state starts.
fn unsteady_state(initial: State) -> State {
  return State();
}

// After one cycle from 0 the state is c. The steady state is c + F c + F^2 c + ..., whose terms double in number.
fn settle(course: ptr<function, Course>, before: State, interval: f32, settling: ptr<function, Settling>, orders: u32) -> bool {
  var losses = array<f32, N>();
  var flow = flow_over(course, interval, State(), &losses, orders);
  var left = 1.0;
  var doublings = 0u;
  while (left > 1e-6 && doublings < 24u) {
    (*course).state = state_plus((*course).state, 1.0, mapped(flow, (*course).state, 0.0, orders), orders);
    square(&flow, &losses, orders);
    left = 0.0;
    for (var i = 0u; i < N; i++) {
      for (var j = 0u; j < N; j++) { left += abs(flow[0][i * WIDTH + j]); }
    }
    doublings++;
  }
  (*course).solved &= left <= 1e-6;
  return true;
}
