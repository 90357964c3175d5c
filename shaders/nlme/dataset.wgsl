// The data of each replicate, which all methods then fit.
// Uses nlme/model.wgsl

// A subject of the design, or of the real data.
struct Source {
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
  source: u32,
  columns: SubjectColumns,
}

@group(0) @binding(3) var<uniform> sizes: Sizes;
@group(0) @binding(4) var<storage, read> sources: array<Source>;
// ROW_COLUMNS values and then the observed response, for each row.
@group(0) @binding(5) var<storage, read> source_rows: array<f32>;
@group(0) @binding(6) var<storage, read_write> subjects: array<Subject>;
@group(0) @binding(7) var<storage, read_write> responses: array<f32>;

// Marks a response that could not be simulated.
const NO_RESPONSE = -3.0e38;

fn source_row(row: u32) -> RowColumns {
  var columns = RowColumns();
  for (var c = 0u; c < ROW_COLUMNS; c++) { columns[c] = source_rows[row * (ROW_COLUMNS + 1u) + c]; }
  return columns;
}

fn response_at(replicate: u32, row: u32) -> f32 {
  if (sizes.simulated_rows > 0u) { return responses[replicate * sizes.simulated_rows + row]; }
  return source_rows[row * (ROW_COLUMNS + 1u) + ROW_COLUMNS];
}
