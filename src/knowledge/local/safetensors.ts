import { openSync, readSync } from 'node:fs';

interface Entry {
  dtype: string;
  shape: number[];
  data_offsets: [number, number];
}

const TO_FLOAT32: Record<string, (bytes: ArrayBuffer) => Float32Array> = {
  F32: (bytes) => new Float32Array(bytes),
  BF16: (bytes) => {
    const halves = new Uint16Array(bytes);
    return new Float32Array(new Uint32Array(halves).map((half) => half << 16).buffer);
  },
  F16: (bytes) => new Float32Array(new Uint16Array(bytes)).map(fromFloat16),
};

function fromFloat16(bits: number): number {
  const exponent = (bits >> 10) & 31;
  const fraction = (bits & 1023) / 1024;
  const size = exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15);
  return bits >> 15 ? -size : size;
}

/**
 * Reads tensors, or single rows, from a safetensors file. The format is a length, a JSON header, and then the numbers.
 */
export class Safetensors {
  private readonly file: number;
  private readonly start: number;
  private readonly entries: Map<string, Entry>;

  constructor(path: string) {
    this.file = openSync(path, 'r');
    const length = Number(new DataView(this.read(0, 8)).getBigUint64(0, true));
    const header: Record<string, Entry> = JSON.parse(new TextDecoder().decode(this.read(8, length)));
    this.start = 8 + length;
    this.entries = new Map(
      Object.entries(header).map(([name, entry]) => [name.replace(/^(bert|roberta)\./, ''), entry]),
    );
  }

  shape(name: string): number[] {
    return this.entry(name).shape;
  }

  /** The whole tensor, or one row of it. */
  values(name: string, row?: number): Float32Array {
    const { dtype, shape, data_offsets: offsets } = this.entry(name);
    const widen = TO_FLOAT32[dtype];
    if (!widen) throw new Error(`its weights are ${dtype}, which is not supported`);
    const length = (offsets[1] - offsets[0]) / (row === undefined ? 1 : (shape[0] ?? 1));
    return widen(this.read(this.start + offsets[0] + (row ?? 0) * length, length));
  }

  private entry(name: string): Entry {
    const entry = this.entries.get(name);
    if (!entry) throw new Error(`its weights lack ${name}`);
    return entry;
  }

  private read(position: number, length: number): ArrayBuffer {
    const bytes = new Uint8Array(length);
    if (readSync(this.file, bytes, 0, length, position) < length)
      throw new Error('its weights are cut short');
    return bytes.buffer;
  }
}
