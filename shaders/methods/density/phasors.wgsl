// The empirical characteristic function psi(u) = mean_j exp(i u Z_j), at equal steps of u. Each entry of its table is
// one rotation away from the last.
// Uses models/sde/reduced.wgsl, maths/complex.wgsl, lanes.wgsl

// A table has so many entries below u = 0, as interpolation uses that many on each side.
const MARGIN = 8u;

// Where one row's Z lie, and how their characteristic function is tabulated.
struct Band {
  low: f32,
  high: f32,
  centre: f32,
  spacing: f32,
  // The index of the entry for u = 0, or NONE where the table did not fit.
  table: u32,
  // The slot's `scale`.
  scale: f32,
}

@group(0) @binding(13) var<storage, read_write> tables: array<vec2f>;

// Subjects that a lane rotates side by side.
const TILE = 8u;
// Entries between fresh phasors, which bounds the rounding error that rotations pile up.
const RUN = 64u;

var<workgroup> run_sums: array<vec2f, RUN>;

// Fills the band's table with psi(n spacing) exp(-i n spacing centre), from n = -MARGIN up.
fn tabulate(lane: u32, row: u32, band: Band, wanted: u32) {
  let entries = agreed(lane, wanted);
  for (var first = 0u; first < entries; first += RUN) {
    let count = min(RUN, entries - first);
    sum_phasors(lane, row, band, first, count);
    workgroupBarrier();
    for (var i = lane; i < count; i += W) {
      let n = first + i;
      let psi = run_sums[i] / f32(sample.subjects);
      run_sums[i] = vec2f();
      tables[band.table + n] = psi;
      if (n > 0u && n <= MARGIN) { tables[band.table - n] = vec2f(psi.x, -psi.y); }
    }
    workgroupBarrier();
  }
}

// Adds exp(i n spacing (Z - centre)) over the subjects in the band into run_sums, for `count` values of n from `first`.
fn sum_phasors(lane: u32, row: u32, band: Band, first: u32, count: u32) {
  for (var tile = 0u; tile < sample.subjects; tile += TILE * W) {
    var terms = array<vec2f, TILE>();
    var rotations = array<vec2f, TILE>();
    for (var j = 0u; j < TILE; j++) {
      let subject = tile + j * W + lane;
      if (subject < sample.subjects) {
        let value = z[row + subject];
        let held = clamp(value, band.low, band.high);
        let angle = band.spacing * (held - band.centre);
        rotations[j] = phasor(angle);
        terms[j] = vec2f(1.0, 0.0);
        if (first > 0u) { terms[j] = phasor(f32(first) * angle); }
        terms[j] *= f32(value == held);
      }
    }
    for (var i = 0u; i < count; i++) {
      var sum = vec2f();
      for (var j = 0u; j < TILE; j++) {
        sum += terms[j];
        terms[j] = times(terms[j], rotations[j]);
      }
      let total = vec2f(sum_over_lanes(lane, sum.x), sum_over_lanes(lane, sum.y));
      if (lane == 0u) { run_sums[i] += total; }
    }
  }
}
