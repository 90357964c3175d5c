// Integrals of the transforms over [0, m]. By Parseval, <f_a, f_b> = (1 / pi) Re int_0^m g_a conj(g_b) du is an
// inner product over the whole real line.
// Uses methods/deconvolution/characteristic.wgsl
//
// A slot's pairs share one set of Gauss-Legendre panels, as narrow as its own Z require. In the panel that
// holds a cut-off, the polynomial through the nodes is integrated up to the cut-off.

// Each of Legendre's polynomials at each node.
override LEGENDRE_AT_NODES: array<array<f32, NODES>, NODES>;

// For each slot: its number of panels, which is 0 where they did not fit, and then their edges.
@group(0) @binding(14) var<storage, read_write> panel_counts: array<u32>;
@group(0) @binding(15) var<storage, read_write> edges: array<f32>;
// sqrt(weight / pi) g at each node. Rows are stored in tiles of W, whose values at a node stand side by side.
@group(0) @binding(16) var<storage, read_write> g: array<f32>;

fn first_edge(slot: u32) -> u32 {
  return slot * (settings.panel_capacity + 1u);
}

// Where a tile starts in g. A row starts at its place in its tile.
fn tile_start(slot: u32, tile: u32) -> u32 {
  let tiles = (settings.rows + W - 1u) / W;
  return (slot * tiles + tile) * settings.panel_capacity * PANEL_WORDS;
}

fn row_start(slot: u32, row: u32) -> u32 {
  return tile_start(slot, row / W) + row % W;
}

const NODE_WORDS = 2u * W;
const PANEL_WORDS = NODES * NODE_WORDS;

// The true law is a row without noise, which every cut-off needs.
fn stop_of(row: u32) -> Stop {
  if (row == sample.stops) { return Stop(0.0, settings.largest_cutoff, NONE); }
  return stops[row];
}

@compute @workgroup_size(W)
fn panels(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  var count = 0u;
  var edge = 0.0;
  loop {
    if (lane == 0u) { edges[first_edge(group.y) + count] = edge; }
    if (edge >= settings.largest_cutoff) { break; }
    let frequency = highest_frequency(lane, group.y, edge);
    if (count == settings.panel_capacity || frequency >= LARGEST) {
      count = 0u;
      break;
    }
    edge = min(edge + PANEL_PHASE / frequency, settings.largest_cutoff);
    count++;
  }
  // A slot whose ISE did not fit must run again, even if its estimate does.
  if (lane == 0u && (settings.ignores_truth == 0u || panel_counts[group.y] > 0u)) { panel_counts[group.y] = count; }
}

// How fast the product of two transforms that reach past `edge` can turn or grow.
fn highest_frequency(lane: u32, slot: u32, edge: f32) -> f32 {
  var low = LARGEST;
  var high = -LARGEST;
  var growth = 0.0;
  for (var row = lane; row < select(settings.rows, sample.stops, settings.ignores_truth == 1u); row += W) {
    let stop = stop_of(row);
    let band = bands[slot * settings.rows + row];
    if (stop.reach > edge) {
      low = min(low, band.low);
      high = max(high, band.high);
      growth = max(growth, GROWTH * max(stop.noise_variance * stop.reach, 1.0 / stop.reach));
    }
    if (band.table == NONE) { growth = LARGEST; }
  }
  return max_over_lanes(lane, high) - min_over_lanes(lane, low) + max_over_lanes(lane, growth);
}

// The panel that holds u: the last whose lower edge is below it.
fn panel_of(slot: u32, u: f32) -> u32 {
  var low = 0u;
  var high = panel_counts[slot];
  while (high - low > 1u) {
    let middle = (low + high) >> 1u;
    if (edges[first_edge(slot) + middle] < u) { low = middle; } else { high = middle; }
  }
  return low;
}

@compute @workgroup_size(W)
fn transforms(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  if (panel_counts[group.y] == 0u) { return; }
  let stop = stop_of(group.x);
  let band = bands[group.y * settings.rows + group.x];
  let nodes = (panel_of(group.y, stop.reach) + 1u) * NODES;
  for (var node = lane; node < nodes; node += W) {
    let edge = first_edge(group.y) + node / NODES;
    let width = edges[edge + 1u] - edges[edge];
    let point = gauss_legendre[node % NODES];
    let u = edges[edge] + width * point.node;
    let value = sqrt(width * point.weight / PI) * deconvolved(band, group.x, u, 0.0);
    let index = row_start(group.y, group.x) + node * NODE_WORDS;
    g[index] = value.x;
    g[index + W] = value.y;
  }
}

// The interval [0, m]: whole panels, and the share of its weight that each node of the next one keeps.
struct Window {
  whole_panels: u32,
  shares: array<f32, NODES>,
}

fn window_to(slot: u32, cutoff: f32) -> Window {
  let panel = panel_of(slot, cutoff);
  let edge = first_edge(slot) + panel;
  let t = 2.0 * (cutoff - edges[edge]) / (edges[edge + 1u] - edges[edge]) - 1.0;
  // With Legendre's P: share_q = sum_n P_n(x_q) (P_{n+1}(t) - P_{n-1}(t)) / 2, where P_{-1} = -1.
  var shares = array<f32, NODES>();
  var previous = -1.0;
  var current = 1.0;
  for (var n = 0u; n < NODES; n++) {
    let next = f32(2u * n + 1u) / f32(n + 1u) * t * current - f32(n) / f32(n + 1u) * previous;
    for (var q = 0u; q < NODES; q++) { shares[q] += 0.5 * LEGENDRE_AT_NODES[n][q] * (next - previous); }
    previous = current;
    current = next;
  }
  return Window(panel, shares);
}

// (<f_a, f_b>, ||f_a - f_b||^2) for the estimators that the rows starting at a and b give at the window's cut-off.
fn compare(window: Window, a: u32, b: u32) -> vec2f {
  var total = vec2f();
  let last = window.whole_panels * PANEL_WORDS;
  for (var node = 0u; node < last; node += 2u * NODE_WORDS) {
    total += compare_at(a + node, b + node, 0u) + compare_at(a + node, b + node, 1u);
  }
  for (var q = 0u; q < NODES; q++) { total += window.shares[q] * compare_at(a + last, b + last, q); }
  return total;
}

fn compare_at(a: u32, b: u32, node: u32) -> vec2f {
  let real = node * NODE_WORDS;
  let g_a = vec2f(g[a + real], g[a + real + W]);
  let g_b = vec2f(g[b + real], g[b + real + W]);
  return vec2f(dot(g_a, g_b), dot(g_a - g_b, g_a - g_b));
}
