// A quantity with its derivatives: its value at index 0, and its derivative with respect to parameter q at index q + 1.
// Uses models/nlme/model.wgsl

alias Dual = array<f32, ORDERS>;

fn dual_constant(value: f32) -> Dual {
  var dual = Dual();
  dual[0] = value;
  return dual;
}

fn dual_plus(a: Dual, factor: f32, b: Dual) -> Dual {
  var sum = a;
  for (var d = 0u; d < ORDERS; d++) { sum[d] += factor * b[d]; }
  return sum;
}

fn dual_quotient(a: Dual, b: Dual) -> Dual {
  var quotient = dual_constant(a[0] / b[0]);
  for (var d = 1u; d < ORDERS; d++) { quotient[d] = (a[d] - quotient[0] * b[d]) / b[0]; }
  return quotient;
}

fn dual_product(a: Dual, b: Dual) -> Dual {
  var product = dual_constant(a[0] * b[0]);
  for (var d = 1u; d < ORDERS; d++) { product[d] = a[d] * b[0] + a[0] * b[d]; }
  return product;
}

// A function of a and b, given its value and its two partial derivatives.
fn dual_function(value: f32, by_a: f32, a: Dual, by_b: f32, b: Dual) -> Dual {
  var result = dual_constant(value);
  for (var d = 1u; d < ORDERS; d++) { result[d] = by_a * a[d] + by_b * b[d]; }
  return result;
}
