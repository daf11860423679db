import type { Purpose } from '../embedder.js';
import { answerWith } from '../subprocess.js';
import { loadModel, type Model, type Usage } from './model.js';

export interface Embedding {
  folder: string;
  name: string;
  usage: Usage;
  text: string;
  purpose: Purpose;
}

let model: Model | undefined;

answerWith(async ({ folder, name, usage, text, purpose }: Embedding): Promise<number[]> => {
  model ??= await loadModel(folder, name, usage);
  return model(text, purpose);
});
