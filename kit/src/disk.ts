import type { DiskAnswer } from "./lines.js";
import type { Disk } from "./types.js";

/** One process's requests to its machine's disk. Each promise settles in the step that brings its answer. */
export class VirtualDisk implements Disk {
  private readonly waiting: Map<number, (answer: DiskAnswer) => void> = new Map();
  private requests: number = 0;

  constructor(private readonly emit: (effect: object) => void) {}

  async read(file: string): Promise<Buffer> {
    return Buffer.from((await this.ask("read", file, {})).hex ?? "", "hex");
  }

  async write(file: string, offset: number, bytes: Uint8Array | string): Promise<void> {
    await this.ask("write", file, { offset: whole("offset", offset), hex: Buffer.from(bytes).toString("hex") });
  }

  async append(file: string, bytes: Uint8Array | string): Promise<void> {
    await this.ask("write", file, { hex: Buffer.from(bytes).toString("hex") });
  }

  async truncate(file: string, length: number): Promise<void> {
    await this.ask("truncate", file, { length: whole("length", length) });
  }

  async sync(file: string): Promise<void> {
    await this.ask("sync", file, {});
  }

  settle(answer: DiskAnswer): void {
    this.waiting.get(answer.request)?.(answer);
    this.waiting.delete(answer.request);
  }

  private async ask(type: string, file: string, fields: object): Promise<DiskAnswer> {
    const request = ++this.requests;
    this.emit({ type, request, file, ...fields });
    const answer = await new Promise<DiskAnswer>((resolve) => this.waiting.set(request, resolve));
    if (answer.outcome !== "full") return answer;
    throw Object.assign(new Error(`ENOSPC: there is no room on the disk for ${file}`), { code: "ENOSPC" });
  }
}

/** JSON would turn `NaN` into null, and so a write into an append. */
function whole(name: string, value: number): number {
  if (Number.isSafeInteger(value) && value >= 0) return value;
  throw new RangeError(`the ${name} must be a whole number of 0 or more, and it is ${value}`);
}
