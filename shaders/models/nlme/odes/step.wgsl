// What the adaptive solver asks of a method for one step.
// Uses models/nlme/odes/state.wgsl

// A step of `length` from `start`, in a piece of `span` that begins at the course's clock.
struct StepPlace {
  start: f32,
  length: f32,
  span: f32,
}

struct OdeStep {
  y: State,
  // The error for each unit of time is this, plus `last_weight` times the slope at y.
  error: State,
  last_weight: f32,
  // False if a stage left a formula's domain.
  is_inside: bool,
}

// The time at a share of the step. Rounding must not take it past a switch at the piece's end.
fn clock_in(course: ptr<function, Course>, place: StepPlace, share: f32) -> Wide {
  let elapsed = place.start + share * place.length;
  return wide_sum((*course).clock, wide(min(elapsed, (1.0 - 2.4e-7) * place.span)));
}
