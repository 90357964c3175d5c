/** Random integer programs with divergent control flow, each written as WGSL and as JavaScript. */

import fc from "fast-check";

const both = (wgsl, js = wgsl) => ({ wgsl, js });
const VARIABLES = ["a", "b", "c"];

const leaf = fc.oneof(
  // `x` differs freely between lanes, `i` by a stride, and `n` not at all.
  fc.constantFrom(...VARIABLES, "x", "i", "n").map((name) => both(name)),
  fc.nat(9).map((k) => both(`(n + ${k}u)`, `(n + ${k})`)),
);

const OPERATORS = {
  "+": (a, b) => `(${a} + ${b})`,
  "-": (a, b) => `(${a} - ${b})`,
  "*": (a, b) => `Math.imul(${a}, ${b})`,
  "/": (a, b) => `(${a} / (${b} || 1))`,
  "%": (a, b) => `(${a} % (${b} || 1))`,
  "&": (a, b) => `(${a} & ${b})`,
  "^": (a, b) => `(${a} ^ ${b})`,
  "<<": (a, b) => `(${a} << ${b})`,
  ">>": (a, b) => `(${a} >>> ${b})`,
};

function expression(depth) {
  if (depth === 0) return leaf;
  const inner = expression(depth - 1);
  return fc.oneof(
    leaf,
    fc
      .tuple(fc.constantFrom(...Object.keys(OPERATORS)), inner, inner)
      .map(([op, a, b]) => both(`(${a.wgsl} ${op} ${b.wgsl})`, `(${OPERATORS[op](a.js, b.js)} >>> 0)`)),
    fc
      .tuple(fc.constantFrom("+", "*", "/", "%"), inner, fc.integer({ min: 1, max: 8 }))
      .map(([op, a, k]) => both(`(${a.wgsl} ${op} ${k}u)`, `(${OPERATORS[op](a.js, k)} >>> 0)`)),
    fc.tuple(inner, inner).map(([a, b]) => both(`min(${a.wgsl}, ${b.wgsl})`, `Math.min(${a.js}, ${b.js})`)),
    inner.map((a) => both(`table[${a.wgsl} % 5u]`, `table[${a.js} % 5]`)),
  );
}

const value = expression(2);
const comparison = fc
  .tuple(value, fc.integer({ min: 2, max: 4 }))
  .map(([a, k]) => both(`(${a.wgsl} % ${k}u == 0u)`, `(${a.js} % ${k} == 0)`));
const condition = fc.oneof(
  comparison,
  fc
    .tuple(comparison, fc.constantFrom("&&", "||"), comparison)
    .map(([a, op, b]) => both(`(${a.wgsl} ${op} !${b.wgsl})`, `(${a.js} ${op} !${b.js})`)),
);

function block(depth, inLoop) {
  const join = (statements) =>
    both(...["wgsl", "js"].map((language) => `{ ${statements.map((each) => each[language]).join(" ")} }`));
  const exit = fc.oneof(
    value.map((a) => both(`return ${a.wgsl};`, `return ${a.js};`)),
    ...(inLoop ? [fc.constant(both("break;")), fc.constant(both("continue;"))] : []),
  );
  const simple = [
    fc
      .tuple(fc.constantFrom(...VARIABLES), value)
      .map(([name, a]) => both(`${name} += ${a.wgsl};`, `${name} = (${name} + ${a.js}) >>> 0;`)),
    fc
      .tuple(fc.constantFrom(...VARIABLES), value)
      .map(([name, a]) => both(`${name} = ${a.wgsl};`, `${name} = ${a.js};`)),
    fc
      .tuple(value, value)
      .map(([index, a]) => both(`table[${index.wgsl} % 5u] = ${a.wgsl};`, `table[${index.js} % 5] = ${a.js};`)),
    fc
      .tuple(condition, exit)
      .map(([test, leave]) => both(`if ${test.wgsl} { ${leave.wgsl} }`, `if ${test.js} { ${leave.js} }`)),
  ];
  if (depth === 0) return fc.array(fc.oneof(...simple), { minLength: 1, maxLength: 3 }).map(join);
  const [arm, body, k] = [block(depth - 1, inLoop), block(depth - 1, true), `k${depth}`];
  const bound = fc.oneof(
    fc.constant(both("2u", "2")),
    fc.constantFrom("x", "i", "n").map((name) => both(`${name} % 5u`, `${name} % 5`)),
  );
  const nested = [
    fc
      .tuple(condition, arm, arm)
      .map(([test, yes, no]) =>
        both(`if ${test.wgsl} ${yes.wgsl} else ${no.wgsl}`, `if ${test.js} ${yes.js} else ${no.js}`),
      ),
    fc
      .tuple(bound, body)
      .map(([end, inside]) =>
        both(
          `for (var ${k} = 0u; ${k} < ${end.wgsl}; ${k}++) { c ^= ${k}; ${inside.wgsl} }`,
          `for (let ${k} = 0; ${k} < ${end.js}; ${k}++) { c = (c ^ ${k}) >>> 0; ${inside.js} }`,
        ),
      ),
    fc
      .tuple(bound, body)
      .map(([end, inside]) =>
        both(
          `{ var ${k} = 0u; loop { ${k}++; if (${k} > ${end.wgsl}) { break; } ${inside.wgsl} } a += ${k}; }`,
          `{ let ${k} = 0; for (;;) { ${k}++; if (${k} > ${end.js}) break; ${inside.js} } a = (a + ${k}) >>> 0; }`,
        ),
      ),
  ];
  return fc.array(fc.oneof(...simple, ...nested, ...nested), { minLength: 1, maxLength: 3 }).map(join);
}

export const programs = block(3, false).map(({ wgsl, js }) => ({
  wgsl: (name) => `fn ${name}(x: u32, i: u32, n: u32) -> u32 {
    var a = x; var b = n; var c = i; var table = array(n, x, i, 3u, 4u);
    ${wgsl}
    return a ^ (b * 3u) ^ (c * 5u) ^ table[0] ^ table[1] ^ table[2] ^ table[3] ^ table[4];
  }`,
  evaluate: new Function(
    "x",
    "i",
    "n",
    `let a = x, b = n, c = i; const table = [n, x, i, 3, 4];
    ${js}
    return (a ^ Math.imul(b, 3) ^ Math.imul(c, 5) ^ table[0] ^ table[1] ^ table[2] ^ table[3] ^ table[4]) >>> 0;`,
  ),
}));
