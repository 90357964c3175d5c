// Importance samples of one subject's whitened effects v. They are the points of randomly shifted lattices, taken
// through the logistic quantile function, whose heavy tails make every weight vanish at the edge of the unit cube.
// Lattices then converge far faster than independent draws. Four in five lie about Laplace's approximation. The rest
// lie about the prior, which keeps weights bounded whatever the conditional law's shape (Hesterberg 1995).
// Uses nlme/mode.wgsl

// From a component-by-component search for the least worst-case error at every size from 4 to 2^14 points.
const LATTICE = array(
  1u, 3433u, 2937u, 6693u, 2471u, 3105u, 6131u, 1209u, 5987u, 1971u, 3949u, 7807u,
  3311u, 2377u, 5947u, 5273u, 3135u, 457u, 2393u, 3533u, 6423u, 1527u, 3043u, 2465u,
);
// A wider law suits the lattice, but wastes draws in many dimensions.
const LOGISTIC_SCALE = select(0.62, 0.75, P <= 5u);
const PRIOR_SHARE = 0.2;

// Each is 2^32 times a coordinate in the unit cube.
alias Point = array<u32, P>;

// DIMENSION gives an effect the same coordinate in every model of a study, so that nested fits share their draws.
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

struct Draw {
  v: Effects,
  // The mixture's density and that of Laplace's approximation, each up to a constant factor.
  proposal: f32,
  normal: f32,
}

// Draw i of count + count / 4. `volume` is the root of the determinant of Gamma.
fn importance_draw(laplace: Laplace, volume: f32, shift: Point, count: u32, i: u32) -> Draw {
  let spacing = 0xffffffffu / count + 1u;
  var v = logistic_point(shift, select(4u * spacing, spacing, i < count), i);
  var z = v;
  if (i < count) {
    v = plus(laplace.mode, 1.0, solve_upper(laplace.factor, z));
  } else {
    z = transposed_product(laplace.factor, plus(v, -1.0, laplace.mode));
  }
  let proposal = (1.0 - PRIOR_SHARE) * logistic_density(z) + PRIOR_SHARE * volume * logistic_density(v);
  return Draw(v, proposal + 1e-30, exp(-0.5 * inner(z, z)));
}
