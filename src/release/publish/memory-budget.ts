/** Runs tasks concurrently while their total size is within `maxBytes`. A larger task runs alone. */
export class MemoryBudget {
  private readonly maxBytes: number;
  private usedBytes = 0;
  private waiters: (() => void)[] = [];

  constructor(maxBytes: number) {
    this.maxBytes = maxBytes;
  }

  async run<Result>(size: number, task: () => Promise<Result>): Promise<Result> {
    while (this.usedBytes > 0 && this.usedBytes + size > this.maxBytes) {
      await new Promise<void>((resolve) => this.waiters.push(resolve));
    }
    this.usedBytes += size;
    try {
      return await task();
    } finally {
      this.usedBytes -= size;
      for (const resume of this.waiters.splice(0)) resume();
    }
  }
}
