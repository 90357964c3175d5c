// A subject's predictions where each follows from its own row. models/nlme/odes/course.wgsl has the same interface.
// Uses models/nlme/model.wgsl

// f at a row, and its gradient.
override fn predict(x: Parameters, subject: SubjectColumns, row: Row) -> Prediction;

struct Course {
  x: Parameters,
  subject: SubjectColumns,
  solved: bool,
}

fn start_course(x: Parameters, scales: Parameters, subject: SubjectColumns, first_row: u32) -> Course {
  return Course(x, subject, true);
}

fn next_prediction(course: ptr<function, Course>, j: u32, row: Row, orders: u32) -> Prediction {
  return predict((*course).x, (*course).subject, row);
}
