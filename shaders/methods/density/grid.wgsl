// The points at which densities are evaluated.

struct Grid {
  start: f32,
  step: f32,
  points: u32,
  // 1 for every pair of the collection, 0 for the chosen one.
  whole_surface: u32,
}

@group(0) @binding(17) var<uniform> grid: Grid;
@group(0) @binding(18) var<storage, read_write> densities: array<f32>;

fn point_of(own: Grid, index: u32) -> f32 {
  return own.start + f32(index) * own.step;
}

fn grid_point(index: u32) -> f32 {
  return point_of(grid, index);
}
