/** Why there is no hardware GPU to use, and what would mend that. */

import { existsSync, readdirSync } from "node:fs";
import { release } from "node:os";
import { allottedGpus } from "./allocation.ts";
import { labelOf } from "./cards.ts";
import type { Survey } from "./survey.ts";

/** What bears on WebGPU about a machine. */
export interface Machine {
  platform: string;
  arch: string;
  /** Of the operating system's kernel. */
  release: string;
  glibc?: string;
  env: Record<string, string | undefined>;
  hasNvidiaDevice: boolean;
  hasRenderDevice: boolean;
  /** The names of its Vulkan drivers' manifests. */
  drivers: string[];
}

const DRIVER_FOLDERS = ["/usr/share/vulkan/icd.d", "/usr/local/share/vulkan/icd.d", "/etc/vulkan/icd.d"];

const namesIn = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder) : []);

export function thisMachine(): Machine {
  const { header } = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
  return {
    ...{
      platform: process.platform,
      arch: process.arch,
      release: release(),
      glibc: header.glibcVersionRuntime,
      env: process.env,
    },
    hasNvidiaDevice: existsSync("/dev/nvidiactl"),
    hasRenderDevice: namesIn("/dev/dri").some((name) => name.startsWith("render")),
    drivers: DRIVER_FOLDERS.flatMap(namesIn),
  };
}

/** Dawn's build for macOS is marked for version 26, which is Darwin 25. */
const [OLDEST_MACOS, OLDEST_DARWIN] = [26, 25];
const BUILDS = /^(darwin|linux|win32)-(x64|arm64)$/;

const lacksGlibc = ({ glibc }: Machine): boolean => !glibc || Number(glibc.split(".")[1]) < 34;

const glibcRemedy = ({ glibc }: Machine): string =>
  `Dawn needs glibc 2.34, and this system has ${glibc ?? "another C library"}. Run ranef in a container of Debian 12 or Ubuntu 22.04.`;

/** From the message of the system's loader. */
function whyDawnFails(loadError: string, machine: Machine): string {
  const { platform, arch, release } = machine;
  const [said] = loadError.split(/\r?\n/);
  if (!BUILDS.test(`${platform}-${arch}`)) return `Dawn has no build for ${platform} on ${arch}.`;
  if (/^Cannot find (module|package)/.test(said))
    return `The package webgpu is missing or incomplete. Install ranef again. (${said})`;
  if (platform === "linux" && lacksGlibc(machine)) return glibcRemedy(machine);
  if (/GLIBCXX_|CXXABI_|libstdc\+\+/.test(loadError))
    return "Dawn needs the C++ library of GCC 12 or later (GLIBCXX_3.4.30), and this system's is older or missing. Load a newer GCC module, or put conda-forge's libstdcxx on LD_LIBRARY_PATH.";
  if (platform === "darwin" && Number.parseInt(release, 10) < OLDEST_DARWIN)
    return `Dawn is built for macOS ${OLDEST_MACOS}, and does not load on this older one. Update macOS.`;
  // Windows says only that some module or procedure is missing, and in the user's language.
  if (platform === "win32")
    return `Dawn does not load (${said}). It needs Microsoft's Visual C++ runtime: install the latest Visual C++ Redistributable for ${arch}.`;
  return `Dawn does not load: ${said}`;
}

/** For a survey that found no hardware GPU to use. The most basic cause comes first. */
export function diagnose(survey: Survey, machine: Machine): string {
  const { kind, cards, loadError, crash, messages = "" } = survey;
  const { platform, env, hasNvidiaDevice, hasRenderDevice, drivers } = machine;
  if (loadError) return whyDawnFails(loadError, machine);
  if (crash) return `The search for an adapter ${crash}, which points to a broken driver. Update the graphics driver.`;
  if (kind === "hardware") {
    const lines = cards.filter(({ isSoftware }) => !isSoftware).map((card) => `${labelOf(card)}: ${card.barred}.`);
    return [...new Set(lines)].join(" ");
  }
  if (platform !== "linux")
    return "No driver offers Metal or Direct3D 12. Update the graphics driver. Virtual machines and remote desktops often hide the GPU.";
  if (!hasNvidiaDevice && !hasRenderDevice) {
    const remedy =
      (env.SLURM_JOB_ID || env.SLURM_CONF) && !allottedGpus(env)
        ? "Ask Slurm for one, with --gpus 1."
        : "In a container, pass the GPU in: docker run --gpus all, or apptainer --nv.";
    return `This machine shows no GPU: there is no /dev/nvidiactl or /dev/dri/render*. ${remedy}`;
  }
  if (lacksGlibc(machine)) return glibcRemedy(machine);
  if (/libvulkan/.test(messages))
    return "The Vulkan loader is missing. Install libvulkan1 on Debian and Ubuntu, or vulkan-loader elsewhere.";
  const chosen = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].find((name) => env[name]);
  if (chosen) return `${chosen} limits Vulkan to ${env[chosen]}, which offers no hardware GPU. Unset it.`;
  if (hasNvidiaDevice && !drivers.some((name) => /nvidia/i.test(name)))
    return "NVIDIA's Vulkan driver is missing, as compute-only installs leave it out. Install libnvidia-gl. In Docker, set NVIDIA_DRIVER_CAPABILITIES=all.";
  if (drivers.length === 0)
    return "No Vulkan driver is installed. For AMD and Intel GPUs, install mesa-vulkan-drivers.";
  return "A Vulkan driver is installed, but offers Dawn no GPU. Update the driver, and check that you may use the device (the group render).";
}
