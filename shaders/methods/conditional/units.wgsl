// A unit is one chain of one subject. Units are dealt to lanes in tiles of W, and a tile's numbers are stored side
// by side, so that every access is one vector. The last tile is filled up with copies whose weight is 0.
// Uses models/nlme/model.wgsl

// Whether slots differ in which subjects they have, and so in the rows of a tile.
override IS_BOOTSTRAP: bool;

struct Layout {
  subjects: u32,
  chains: u32,
  tiles: u32,
  // A workgroup that takes a part of a replicate takes this many tiles.
  segment_tiles: u32,
  segments: u32,
  // Rows of all tiles together.
  tile_rows: u32,
}

@group(0) @binding(9) var<uniform> shape: Layout;
// Where the rows of each tile start. Subjects are in order of their number of rows, so few are filler.
@group(0) @binding(10) var<storage, read> tiles: array<u32>;
// ROW_LENGTH values for each row of each tile.
@group(0) @binding(11) var<storage, read_write> cells: array<f32>;
// RECORD_WORDS for each unit.
@group(0) @binding(12) var<storage, read_write> records: array<u32>;

// A record starts with the subject's data: its number of exact observations, its tile's number of rows, its columns,
// and its row of C after the intercepts. What a method keeps there follows, and the method declares RECORD_WORDS.
const ROWS_AT = 0u;
const TILE_ROWS_AT = 1u;
const COLUMNS_AT = 2u;
const REGRESSORS_AT = COLUMNS_AT + SUBJECT_COLUMNS;
const STATE_AT = REGRESSORS_AT + COEFFICIENTS - Q;

const ROW_WORDS = ROW_LENGTH * W;

struct Unit {
  slot: u32,
  subject: u32,
  chain: u32,
  weight: f32,
  record: u32,
  first_cell: u32,
  tile_rows: u32,
}

fn unit_at(slot: u32, tile: u32, lane: u32) -> Unit {
  let last = shape.subjects * shape.chains - 1u;
  let index = min(tile * W + lane, last);
  let first_cell = (slot * shape.tile_rows + tiles[tile]) * ROW_WORDS;
  return Unit(
    slot,
    index / shape.chains,
    index % shape.chains,
    select(0.0, 1.0, tile * W + lane <= last),
    record_at(slot, tile, lane),
    first_cell + lane,
    select(tiles[tile + 1u] - tiles[tile], records[record_at(slot, tile, 0u) + TILE_ROWS_AT * W], IS_BOOTSTRAP),
  );
}

fn record_at(slot: u32, tile: u32, lane: u32) -> u32 {
  return (slot * shape.tiles + tile) * (RECORD_WORDS * W) + lane;
}

// The tiles of a segment: (first, end).
fn tiles_of(segment: u32) -> vec2u {
  return min(vec2u(segment, segment + 1u) * shape.segment_tiles, vec2u(shape.tiles));
}

fn load(record: u32, field: u32) -> f32 {
  return bitcast<f32>(records[record + field * W]);
}

fn store(record: u32, field: u32, value: f32) {
  records[record + field * W] = bitcast<u32>(value);
}

fn load_effects(record: u32, field: u32) -> Effects {
  var u = Effects();
  for (var p = 0u; p < P; p++) { u[p] = load(record, field + p); }
  return u;
}

fn store_effects(record: u32, field: u32, u: Effects) {
  for (var p = 0u; p < P; p++) { store(record, field + p, u[p]); }
}

fn row_at(first_cell: u32, j: u32) -> Row {
  var row = Row();
  for (var c = 0u; c < ROW_LENGTH; c++) { row[c] = cells[first_cell + j * ROW_WORDS + c * W]; }
  return row;
}
