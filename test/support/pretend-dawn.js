/**
 * Loaded with --import, this dresses the adapter that there is as the cards that the JSON in PRETEND describes. It
 * follows Dawn's binding in choosing by name, and Mesa's device-select layer in its variables and messages.
 */

import fs from "node:fs";
import { createRequire, syncBuiltinESMExports } from "node:module";

const { env } = process;
const { cards = [], layer, loadError, crashes, rejects, log } = JSON.parse(env.PRETEND);

const { existsSync } = fs;
fs.existsSync = (path) => path === "/dev/nvidiactl" || existsSync(path);
syncBuiltinESMExports();

function shownCards() {
  if (!layer) return cards;
  const explains = layer === "sound" && env.DRI_PRIME_DEBUG;
  if (explains || env.MESA_VK_DEVICE_SELECT === "list")
    for (const [i, { name, address }] of cards.entries())
      fs.writeSync(2, `  GPU ${i}: 10de:2330 "${name}" discrete GPU ${address}\n`);
  if (env.MESA_VK_DEVICE_SELECT === "list") process.exit(0);
  if (env.MESA_VK_DEVICE_SELECT_FORCE_DEFAULT_DEVICE !== "1") return cards;
  const isAskedFor = ({ address }) => env.DRI_PRIME === `pci-${address.replace(/[:.]/g, "_")}`;
  const chosen = cards.findIndex((card) => isAskedFor(card) === (layer === "sound"));
  if (explains) fs.writeSync(2, `device-select: device_select_find_dri_prime_tag_default selected ${chosen}\n`);
  return [cards[chosen]];
}

function dressed(adapter, { name, address, vendor = "nvidia", isSoftware = false, dies }) {
  const { subgroupMinSize, subgroupMaxSize } = adapter.info;
  const info = {
    subgroupMinSize,
    subgroupMaxSize,
    vendor,
    device: name,
    description: "1.0",
    isFallbackAdapter: isSoftware,
  };
  async function requestDevice(descriptor) {
    fs.appendFileSync(log, `${address}\n`);
    if (dies) process.kill(process.pid, "SIGKILL");
    const device = await adapter.requestDevice(descriptor);
    const create = device.createShaderModule.bind(device);
    const spoilt = ({ code }) => create({ code: rejects && !code.includes("fn self_test") ? "nonsense" : code });
    return Object.defineProperty(device, "createShaderModule", { value: spoilt });
  }
  return { info, features: adapter.features, limits: adapter.limits, requestDevice };
}

const { extensions } = createRequire(import.meta.url);
const load = extensions[".node"];
extensions[".node"] = (module, file) => {
  if (!file.endsWith("dawn.node")) return load(module, file);
  if (loadError) throw new Error(loadError);
  if (crashes) process.kill(process.pid, "SIGKILL");
  load(module, file);
  const { create, globals } = module.exports;
  const dawn = create([]);
  const instance = ([flag = ""]) => ({
    async requestAdapter(options) {
      const shown = shownCards();
      const card = shown.find(({ name }) => name.includes(flag.replace("adapter=", "")));
      if (card) return dressed(await dawn.requestAdapter(options), card);
      const lines = shown.map(({ name }) => `\n * backend: 'vulkan', name: '${name}'`);
      throw new Error(`no suitable backends found\nAvailable adapters:${lines.join("")}`);
    },
  });
  module.exports = { create: instance, globals };
};
