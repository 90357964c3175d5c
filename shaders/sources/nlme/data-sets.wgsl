// The data of each replicate, which all methods then fit.
// Uses models/nlme/model.wgsl

// Whether any row is censored, or any response has a limit.
override IS_CENSORED: bool;

// The rows of a subject of the design, or of the real data.
struct Original {
  first_row: u32,
  rows: u32,
}

struct Sizes {
  subjects: u32,
  // 1 where subjects are drawn with replacement.
  bootstrap: u32,
  // Simulated responses in one replicate: 0 where the observed ones are fitted.
  simulated_rows: u32,
}

// A subject of one replicate.
struct Subject {
  original: u32,
  columns: SubjectColumns,
}

@group(0) @binding(3) var<uniform> sizes: Sizes;
@group(0) @binding(4) var<storage, read> originals: array<Original>;
// ROW_LENGTH values for each row.
@group(0) @binding(5) var<storage, read> original_rows: array<f32>;
@group(0) @binding(6) var<storage, read_write> subjects: array<Subject>;
@group(0) @binding(7) var<storage, read_write> responses: array<f32>;
// Each response's lower and upper limit of quantification, in the first half of each.
@group(0) @binding(27) var<uniform> limits: array<vec4f, RESPONSES>;

// Marks a response that could not be simulated.
const NO_RESPONSE = -3.0e38;

fn original_row(index: u32) -> Row {
  var row = Row();
  for (var c = 0u; c < ROW_LENGTH; c++) { row[c] = original_rows[index * ROW_LENGTH + c]; }
  return row;
}

// A row as one replicate has it.
fn observed_row(slot: u32, index: u32) -> Row {
  var row = original_row(index);
  if (sizes.simulated_rows > 0u) {
    row[Y] = responses[slot * sizes.simulated_rows + index];
    row[CENSORING] = 0.0;
  }
  if (IS_CENSORED && row[KIND] > 0.0 && row[Y] != NO_RESPONSE) {
    let limit = limits[u32(row[KIND]) - 1u];
    row[CENSORING] = select(select(row[CENSORING], 1.0, row[Y] < limit.x), -1.0, row[Y] > limit.y);
    row[Y] = clamp(row[Y], limit.x, limit.y);
  }
  return row;
}
