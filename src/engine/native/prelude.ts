/** What emitted C needs of each instruction set. Every operation rounds as WebAssembly's does, and none is fused. */

export interface InstructionSet {
  name: string;
  /** Workgroups in one vector. */
  groups: number;
  /** The macros of a C compiler that has it, and the flags that ask for it. */
  macros: string[];
  flags: string[];
  definitions: Record<string, string>;
}

/** Workgroups stand side by side along one axis of the grid, so that all which follows from the other is a scalar. */
export interface Target {
  set: InstructionSet;
  axis: "x" | "y";
}

/** The widest first. F, U and I are vectors of f32, u32 and i32, and a mask is an I. Q is one workgroup's part of a vector. */
export const INSTRUCTION_SETS: InstructionSet[] = [
  {
    name: "AVX-512",
    groups: 4,
    macros: ["__AVX512F__", "__AVX512DQ__", "__AVX512VL__", "__AVX512BW__"],
    flags: ["-mavx512f", "-mavx512dq", "-mavx512vl", "-mavx512bw"],
    definitions: {
      "WIDE(name)": "_mm512_##name",
      INTEGERS: "__m512i",
      "BITS(mask)": "_mm512_movepi32_mask((__m512i)(mask))",
      "SELECT(a, b, mask)": "_mm512_ternarylogic_epi32((__m512i)(mask), (__m512i)(b), (__m512i)(a), 0xca)",
      "ROUND(a, mode)": "_mm512_roundscale_ps(a, mode)",
      "JOIN(a, b, c, d)":
        "_mm512_insertf32x4(_mm512_insertf32x4(_mm512_insertf32x4(_mm512_castps128_ps512(a), b, 1), c, 2), d, 3)",
      "GATHER(at, mask)": "_mm512_mask_i32gather_ps((F){0}, BITS(mask), (__m512i)((at) >> 2), memory, 4)",
      "SCATTER(at, a, mask)": "_mm512_mask_i32scatter_ps(memory, BITS(mask), (__m512i)((at) >> 2), a, 4)",
      "STORE(at, a, mask)": "_mm512_mask_storeu_ps(at, BITS(mask), a)",
      "STORE_Q(at, a, mask, q)": "_mm_mask_storeu_ps(at, BITS(mask) >> 4 * q, _mm512_extractf32x4_ps(a, q))",
    },
  },
  {
    name: "AVX2",
    groups: 2,
    macros: ["__AVX2__"],
    flags: ["-mavx2"],
    definitions: {
      "WIDE(name)": "_mm256_##name",
      INTEGERS: "__m256i",
      "BITS(mask)": "_mm256_movemask_ps((F)(mask))",
      "SELECT(a, b, mask)": "_mm256_blendv_ps((F)(a), (F)(b), (F)(mask))",
      "ROUND(a, mode)": "_mm256_round_ps(a, mode)",
      "JOIN(a, b)": "_mm256_insertf128_ps(_mm256_castps128_ps256(a), b, 1)",
      "GATHER(at, mask)": "_mm256_mask_i32gather_ps((F){0}, (float *)memory, (__m256i)((at) >> 2), (F)(mask), 4)",
      "SCATTER(at, a, mask)":
        "for (u32 n = BITS(mask); n; n &= n - 1) *(f32 *)(memory + (at)[__builtin_ctz(n)]) = (a)[__builtin_ctz(n)]",
      "STORE(at, a, mask)": "_mm256_maskstore_ps(at, (__m256i)(mask), a)",
      "STORE_Q(at, a, mask, q)":
        "_mm_maskstore_ps(at, _mm256_extractf128_si256((__m256i)(mask), q), _mm256_extractf128_ps(a, q))",
    },
  },
];

export const preludeFor = ({ groups, definitions }: InstructionSet): string =>
  [
    "#include <immintrin.h>",
    "typedef unsigned u32; typedef int i32; typedef float f32;",
    ...Object.entries({ F: "f32", U: "u32", I: "i32" }).map(
      ([name, scalar]) => `typedef ${scalar} ${name} __attribute__((vector_size(${16 * groups})));`,
    ),
    ...Object.entries(definitions).map(([name, body]) => `#define ${name} ${body}`),
    `#define GROUPS ${groups}`,
  ].join("\n");
