// Integrals of a curve against a law's density. The host cuts the line into cells on which that density is a cubic, so
// a law's tails and spikes cost a few cells and size nothing else. The file that uses this defines `Curve`, and its
// `heights` at four points.

// The density times the width is mass + c1 P_1 + c2 P_2 + c3 P_3, with Legendre's polynomials across the cell.
struct Cell {
  low: f32,
  width: f32,
  mass: f32,
  c1: f32,
  c2: f32,
  c3: f32,
}

struct Law {
  cells: u32,
  squared_norm: f32,
}

@group(0) @binding(43) var<uniform> law: Law;
// In increasing order.
@group(0) @binding(33) var<storage, read> cells: array<Cell>;

const MOST_PIECES = 1048576.0;

// The points within `radius` of `centre`, where an integrand is smooth over a length `piece`.
struct Stretch {
  centre: f32,
  radius: f32,
  piece: f32,
}

// How many cells start at or before x.
fn cells_to(x: f32) -> u32 {
  var low = 0u;
  var high = law.cells;
  while (low < high) {
    let middle = (low + high) >> 1u;
    if (cells[middle].low <= x) { low = middle + 1u; } else { high = middle; }
  }
  return low;
}

// The first cell that may meet a stretch, and the one after the last.
fn cells_in(stretch: Stretch) -> vec2u {
  return vec2u(max(cells_to(stretch.centre - stretch.radius), 1u) - 1u, cells_to(stretch.centre + stretch.radius));
}

// The part of a cell that lies in a stretch, in equal pieces. `start` is measured from the stretch's centre.
struct Overlap {
  cell: Cell,
  start: f32,
  skipped: f32,
  piece: f32,
  pieces: u32,
}

fn overlap_of(index: u32, stretch: Stretch) -> Overlap {
  let cell = cells[index];
  let low = cell.low - stretch.centre;
  let start = max(low, -stretch.radius);
  let length = clamp(min(cell.width - (start - low), stretch.radius - start), 0.0, 2.0 * stretch.radius);
  let pieces = clamp(ceil(length / stretch.piece), 1.0, MOST_PIECES);
  return Overlap(cell, start, min(start - low, cell.width), length / pieces, u32(pieces));
}

// A piece's Gauss-Legendre nodes, from the stretch's centre, and the law's mass that each stands for.
struct Nodes {
  x: vec4f,
  mass: vec4f,
}

fn nodes_of(overlap: Overlap, piece: u32) -> Nodes {
  let cell = overlap.cell;
  let along = overlap.piece * (f32(piece) + vec4f(0.0694318442, 0.3300094782, 0.6699905218, 0.9305681558));
  let t = 2.0 * (overlap.skipped + along) / cell.width - 1.0;
  let height = cell.mass + cell.c1 * t + cell.c2 * (1.5 * t * t - 0.5) + cell.c3 * t * (2.5 * t * t - 1.5);
  let weights = vec4f(0.1739274226, 0.3260725774, 0.3260725774, 0.1739274226);
  return Nodes(overlap.start + along, overlap.piece / cell.width * weights * height);
}

// One lane's part of the inner product of a curve with the law's density, over a stretch.
fn product_with_law(lane: u32, curve: Curve, stretch: Stretch) -> f32 {
  let range = cells_in(stretch);
  var sum = 0.0;
  for (var index = range.x + lane; index < range.y; index += W) {
    let overlap = overlap_of(index, stretch);
    for (var piece = 0u; piece < overlap.pieces; piece++) {
      let nodes = nodes_of(overlap, piece);
      sum += dot(nodes.mass, heights(curve, nodes.x));
    }
  }
  return sum;
}
