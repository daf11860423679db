import { isValues } from '../base/values.js';
import type { EmbeddingsSettings } from '../config/settings.js';

export interface Embedder {
  /** Stored beside each vector. Vectors with different names are never compared. */
  model: string;
  batchSize: number;
  /** Its errors are fit to show to a caller: they hold no URL, key or upstream body. */
  embed(texts: string[]): Promise<number[][]>;
}

export function embedderFor(settings: EmbeddingsSettings): Embedder | undefined {
  if (settings.provider === 'none') return undefined;
  const { model, dimensions, batchSize } = settings;
  return {
    model: `openai:${model}:${dimensions ?? ''}`,
    batchSize,
    embed: (texts) => embedRemotely(settings, texts),
  };
}

async function embedRemotely(settings: EmbeddingsSettings, input: string[]): Promise<number[][]> {
  const { apiKey, model, dimensions, timeoutSeconds } = settings;
  const url = new URL(settings.url ?? '');
  url.pathname = url.pathname.replace(/(\/embeddings)?\/?$/, '/embeddings');
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'Content-Type': 'application/json', ...(apiKey && { Authorization: `Bearer ${apiKey}` }) },
    body: JSON.stringify({ model, input, dimensions, encoding_format: 'float' }),
    redirect: 'error',
    signal: AbortSignal.timeout(timeoutSeconds * 1000),
  }).catch((error: Error) => {
    const what =
      error.name === 'TimeoutError' ? `did not answer in ${timeoutSeconds} s` : 'cannot be reached';
    throw new Error(`the embeddings provider ${what}`);
  });
  const body: unknown = await response.json().catch(() => undefined);
  if (!response.ok) throw new Error(`the embeddings provider answered ${response.status}`);

  const entries = isValues(body) && Array.isArray(body.data) ? body.data.filter(isValues) : [];
  const vectors = entries
    .sort((a, b) => Number(a.index) - Number(b.index))
    .map((entry) => entry.embedding)
    .filter(isVector);
  const length = dimensions ?? vectors[0]?.length;
  if (vectors.length !== input.length || vectors.some((vector) => vector.length !== length)) {
    throw new Error(
      `the embeddings provider did not give one vector${dimensions ? ` of ${dimensions} dimensions` : ''} for each text`,
    );
  }
  return vectors;
}

function isVector(value: unknown): value is number[] {
  return Array.isArray(value) && value.length > 0 && value.every(Number.isFinite);
}
