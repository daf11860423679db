import type { Purpose } from '../embedder.js';
import { serveRequests } from '../subprocess.js';
import { loadModel, type Model, type ModelOptions } from './model.js';

export interface EmbeddingRequest {
  folder: string;
  name: string;
  usage: ModelOptions;
  text: string;
  purpose: Purpose;
}

let model: Model | undefined;

serveRequests(async ({ folder, name, usage, text, purpose }: EmbeddingRequest): Promise<number[]> => {
  model ??= await loadModel(folder, name, usage);
  return model(text, purpose);
});
