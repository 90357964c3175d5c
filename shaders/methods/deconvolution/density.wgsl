// Fourier inversion on a grid: f(x) = (1 / pi) Re int_0^m exp(-i u x) g(u) du.
// Uses methods/deconvolution/characteristic.wgsl, methods/density/grid.wgsl
//
// It has panels of its own, because x may lie far from the data.

const BLOCK = 16u * NODES;

struct Summand {
  u: f32,
  weighted_g: vec2f,
}

var<workgroup> block_terms: array<Summand, BLOCK>;

// Writes one pair's estimate at some points, from `output` on.
fn invert(lane: u32, slot: u32, chosen: u32, at: Grid, output: u32) {
  let pair = pairs[select(chosen, 0u, chosen == NONE)];
  let noise_variance = stops[pair.stop].noise_variance;
  let band = bands[slot * settings.rows + pair.stop];

  let farthest = max(point_of(at, at.points - 1u) * band.scale - band.low, band.high - at.start * band.scale);
  let panels = ceil(pair.cutoff * (farthest + GROWTH * noise_variance * pair.cutoff) / PANEL_PHASE);
  let width = pair.cutoff / panels;
  let nodes = agreed(lane, select(u32(panels) * NODES, 0u, chosen == NONE || at.points == 0u));

  for (var first = 0u; first < nodes; first += BLOCK) {
    let count = min(BLOCK, nodes - first);
    for (var i = lane; i < count; i += W) {
      let point = gauss_legendre[i % NODES];
      let u = width * (f32((first + i) / NODES) + point.node);
      block_terms[i] = Summand(u, band.scale * width * point.weight / PI * deconvolved(band, pair.stop, u, band.centre));
    }
    workgroupBarrier();
    for (var point = lane; point < at.points; point += W) {
      let x = point_of(at, point) * band.scale - band.centre;
      var sum = 0.0;
      for (var i = 0u; i < count; i++) { sum += dot(block_terms[i].weighted_g, phasor(block_terms[i].u * x)); }
      if (first > 0u) { sum += densities[output + point]; }
      densities[output + point] = sum;
    }
    workgroupBarrier();
  }
}

@compute @workgroup_size(W)
fn density(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let chosen = choices[group.y].pair;
  let output = (group.y * select(1u, settings.pairs, grid.whole_surface == 1u) + group.x) * grid.points;
  invert(lane, group.y, select(chosen, group.x, grid.whole_surface == 1u && chosen != NONE), grid, output);
}
