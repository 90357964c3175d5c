let dawn: GPU | undefined;

/** The best WebGPU adapter, or null. Throws where Dawn itself cannot load. */
export async function findAdapter(): Promise<GPUAdapter | null> {
  // Kept for the life of the process: Node crashes if it is collected.
  dawn ??= (await import("webgpu")).create([]);
  return dawn.requestAdapter({ powerPreference: "high-performance" });
}
