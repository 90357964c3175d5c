import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { allottedGpus, markForeign, visibleGpus } from "../../src/engine/webgpu/allocation.ts";
import { cardsNamed, markHidden } from "../../src/engine/webgpu/cards.ts";
import { obeys, withAddresses } from "../../src/engine/webgpu/device-select.ts";
import { diagnose } from "../../src/engine/webgpu/diagnosis.ts";
import { InputError } from "../../src/errors.ts";

const card = (name, address) => ({
  name,
  address,
  vendor: name.split(" ")[0].toLowerCase(),
  isSoftware: name === "llvmpipe",
});
const ADDRESSES = ["0000:3b:00.0", "0000:5e:00.0", "0000:af:00.0"];
const GPUS = ADDRESSES.map((address, i) => ({ index: `${i}`, uuid: `GPU-a${i}ff`, address, name: "NVIDIA H100" }));
const TRIPLETS = ADDRESSES.map((address) => card("NVIDIA H100", address));
const free = (cards) => cards.flatMap(({ barred }, i) => (barred ? [] : [i]));

describe("--card", () => {
  const cards = [...TRIPLETS, card("NVIDIA RTX 4090"), card("Intel UHD"), card("llvmpipe")];
  const named = (wanted, among = cards) => cardsNamed(wanted, among).map((each) => among.indexOf(each));

  test.each([
    ["1", [1]],
    ["2, 0", [2, 0]],
    ["intel", [4]],
    ["4090", [3]],
    ["AF:00", [2]],
    ["h100,h100", [0, 1]],
    ["llvm", [5]],
    ["all", [0, 1, 2]],
  ])("%s names %j", (wanted, expected) => {
    expect(named(wanted)).toEqual(expected);
  });

  test.each([
    ["10", /no card "10"\. This machine has:\n {2}0 {2}NVIDIA H100 at 0000:3b:00.0\n/],
    ["", /no card ""/],
    ["0,0", /named twice/],
  ])("%j is refused", (wanted, message) => {
    expect(() => named(wanted)).toThrow(message);
  });

  test("all is never a software driver", () => {
    expect(() => named("all", [card("llvmpipe")])).toThrow("no hardware GPU");
  });

  test("any text gives distinct cards that may be used, or is refused as input", () => {
    const among = markForeign(cards, { CUDA_VISIBLE_DEVICES: "0,2" }, () => GPUS);
    const item = fc.oneof(fc.constantFrom("0", "1", "2", "5", "h100", "all"), fc.string({ maxLength: 2 }));
    const property = fc.property(fc.array(item, { maxLength: 3 }), (items) => {
      try {
        const chosen = named(items.join(), among);
        return new Set(chosen).size === chosen.length && chosen.every((i) => [0, 2, 5].includes(i));
      } catch (error) {
        return error instanceof InputError;
      }
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  test("without addresses, a card whose name lies within an earlier one's is out of reach", () => {
    expect(free(markHidden([card("NVIDIA A100"), card("NVIDIA A10"), card("NVIDIA A100"), card("NVIDIA T4")]))).toEqual(
      [0, 3],
    );
  });
});

describe("Mesa's layer", () => {
  const twins = [card("NVIDIA H100"), card("NVIDIA H100")];
  const listing = (...addresses) =>
    addresses.map((address, i) => `  GPU ${i}: 10de:2330 "NVIDIA H100" discrete GPU ${address}\n`).join("");
  const addressesFrom = (text) => withAddresses(twins, text).map(({ address }) => address);

  test("gives like cards their addresses in the order of the bus", () => {
    const property = fc.property(
      fc.shuffledSubarray(ADDRESSES, { minLength: 2, maxLength: 2 }),
      fc.string(),
      (pair, noise) => {
        expect(addressesFrom(`${noise}\n${listing(...pair)}`)).toEqual(pair.toSorted());
      },
    );
    fc.assert(property, { seed: 1 });
  });

  test.each([[["0000:00:00.0", ADDRESSES[0]]], [[ADDRESSES[0], ADDRESSES[0]]], [ADDRESSES]])(
    "is not trusted where it lists %j",
    (addresses) => {
      expect(addressesFrom(listing(...addresses))).toEqual([undefined, undefined]);
    },
  );

  test("has to say that it shows the card that was asked for", () => {
    const explanation = `${listing(...ADDRESSES)}device-select: device_select_find_dri_prime_tag_default selected 1\n`;
    expect(ADDRESSES.map((address) => obeys(explanation, address))).toEqual([false, true, false]);
    expect(obeys(listing(...ADDRESSES), ADDRESSES[0])).toBe(false);
  });
});

describe("CUDA_VISIBLE_DEVICES", () => {
  test("names its GPUs by index or by the start of a UUID, in order, up to the first invalid item", () => {
    const invalid = fc.constantFrom("-1", "7", "", "GPU-a", "GPU-b", "NoDevFiles");
    const property = fc.property(fc.shuffledSubarray(GPUS), fc.boolean(), invalid, (gpus, byIndex, end) => {
      const items = gpus.map(({ index, uuid }) => (byIndex ? index : uuid.slice(0, 6)));
      expect(visibleGpus(items.join(), GPUS)).toEqual(gpus);
      expect(visibleGpus([...items, end, 0, 1, 2].join(), GPUS)).toEqual(gpus);
    });
    fc.assert(property, { seed: 1 });
  });

  const unaddressed = TRIPLETS.map(({ name }) => card(name));
  const mixed = [GPUS[0], { ...GPUS[1], name: "NVIDIA T4" }];
  test.each([
    ["by address", "2,1", TRIPLETS, GPUS, [1, 2]],
    ["by name", "1", [card("NVIDIA H100"), card("NVIDIA T4")], mixed, [1]],
    ["no card that may be another's", "0,1", unaddressed, GPUS, []],
    ["like cards if it names them all", "0,1,2", unaddressed, GPUS, [0, 1, 2]],
    ["the one card of a confined job, however it is spelt", "0", [card("NVIDIA H100 PCIe")], [GPUS[0]], [0]],
    ["none where Vulkan sees more than CUDA", "0", unaddressed, [GPUS[0]], []],
    ["none when it is empty", "", [TRIPLETS[0], card("Intel UHD")], GPUS, []],
    ["none without nvidia-smi", "0", TRIPLETS, [], []],
    ["none for a MIG instance", "MIG-a0ff", TRIPLETS, GPUS, []],
    ["every card where none is NVIDIA's", "", [card("AMD MI250")], [], [0]],
  ])("allows %s", (_, variable, cards, gpus, expected) => {
    expect(free(markForeign(cards, { CUDA_VISIBLE_DEVICES: variable }, () => gpus))).toEqual(expected);
  });
});

describe("in a Slurm job", () => {
  test.each([
    [{}, 0],
    [{ CUDA_VISIBLE_DEVICES: "NoDevFiles" }, 0],
    [{ SLURM_GPUS_ON_NODE: "4" }, 4],
    [{ SLURM_JOB_GPUS: "0,3" }, 2],
    [{ SLURM_JOB_GPUS: "0,3", SLURM_STEP_GPUS: "3" }, 1],
  ])("%j allots %d", (env, count) => {
    expect(allottedGpus({ SLURM_JOB_ID: "7", ...env })).toBe(count);
  });

  test("cards of other makes are used only if the job has all that it sees", () => {
    const freeWith = (count) =>
      free(markForeign([card("AMD W7900"), card("AMD W7800")], { SLURM_JOB_ID: "7", SLURM_GPUS_ON_NODE: count }));
    expect([freeWith("1"), freeWith("2")]).toEqual([[], [0, 1]]);
  });
});

test.each([
  [{}, "/lib64/libstdc++.so.6: version `GLIBCXX_3.4.30' not found (required by dawn.node)", /GCC 12.*GLIBCXX_3.4.30/],
  [
    { glibc: "2.28" },
    "/lib64/libstdc++.so.6: version `GLIBCXX_3.4.29' not found",
    /glibc 2.34, and this system has 2.28/,
  ],
  [{ glibc: undefined }, "Error loading shared library ld-linux-x86-64.so.2", /another C library/],
  [{ platform: "darwin", release: "23.6.0" }, "dlopen(dawn.node, 0x0001): Symbol not found", /macOS 26/],
  [
    { platform: "darwin", release: "25.0.0" },
    "dlopen(dawn.node, 0x0001): bad signature",
    /does not load: .*bad signature/,
  ],
  [
    { platform: "win32" },
    "The specified module could not be found.\r\ndawn.node",
    /Visual C\+\+ Redistributable for x64/,
  ],
  [{ arch: "ppc64" }, "Cannot find module 'dawn.node'", /no build for linux on ppc64/],
  [{ platform: "win32" }, "Cannot find package 'webgpu'", /Install ranef again/],
])("where Dawn does not load on %j, the cause is named", (change, loadError, cause) => {
  const machine = { platform: "linux", arch: "x64", glibc: "2.34", env: {}, drivers: [], ...change };
  expect(diagnose({ kind: "none", cards: [], loadError }, machine)).toMatch(cause);
});
