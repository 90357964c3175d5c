/** Why there is no hardware GPU to use, and what would mend that. */

import { existsSync, readdirSync } from "node:fs";
import type { Survey } from "./survey.ts";

/** What bears on WebGPU about a machine. */
export interface Machine {
  platform: string;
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
    ...{ platform: process.platform, glibc: header.glibcVersionRuntime, env: process.env },
    hasNvidiaDevice: existsSync("/dev/nvidiactl"),
    hasRenderDevice: namesIn("/dev/dri").some((name) => name.startsWith("render")),
    drivers: DRIVER_FOLDERS.flatMap(namesIn),
  };
}

/** For a survey that found no hardware adapter. The most basic cause comes first. */
export function diagnose({ messages = "" }: Survey, machine: Machine): string {
  const { platform, glibc, env, hasNvidiaDevice, hasRenderDevice, drivers } = machine;
  if (platform !== "linux")
    return "No driver offers Metal or Direct3D 12. Update the graphics driver. Virtual machines and remote desktops often hide the GPU.";
  if (!hasNvidiaDevice && !hasRenderDevice) {
    const remedy =
      env.SLURM_JOB_ID || env.SLURM_CONF
        ? "Ask Slurm for one, with --gpus 1."
        : "In a container, pass the GPU in: docker run --gpus all, or apptainer --nv.";
    return `This machine shows no GPU: there is no /dev/nvidiactl or /dev/dri/render*. ${remedy}`;
  }
  if (!glibc || Number(glibc.split(".")[1]) < 34)
    return `Dawn needs glibc 2.34, and this system has ${glibc ?? "another C library"}. Run ranef in a container of Debian 12 or Ubuntu 22.04.`;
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
