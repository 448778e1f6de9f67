// Preloaded into the measured process.
process.on("exit", () => console.error(`peak ${process.resourceUsage().maxRSS * 1024}`));
process.on("SIGUSR2", async () => {
  // Taking a heap snapshot forces a complete garbage collection, which `gc()` does not.
  (await import("node:v8")).getHeapSnapshot().destroy();
  const { heapUsed, external } = process.memoryUsage();
  console.error(`live ${heapUsed + external}`);
});
