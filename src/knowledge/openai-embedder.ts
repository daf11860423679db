import { setMaxListeners } from 'node:events';
import type { Clock } from '../base/clock.js';
import { httpRequest, RedirectRefused, retryAfterOf } from '../base/http-client.js';
import { digest, isValues } from '../base/values.js';
import type { EmbeddingsSettings } from '../config/settings.js';
import { type Embedder, ProviderFailed, type Purpose, TextsRejected, Throttled } from './embedder.js';

const LONGEST_PAUSE_MS = 3_600_000;
/** Twice what the longest vector that pgvector stores, of 16,000 numbers, takes in JSON. */
const MAX_BYTES_PER_TEXT = 1024 * 1024;
const REJECTION_STATUSES = [400, 413, 422];
const HINTS: Record<number, string> = {
  400: 'check model and dimensions',
  401: 'check apiKey',
  403: 'check apiKey',
  404: 'check url and model',
  429: 'a rate limit or a quota is used up',
};

/** Any service with OpenAI's embeddings API. */
export class OpenAiEmbedder implements Embedder {
  readonly model: string;
  readonly key: string;
  readonly batchSize: number;
  private readonly closing = new AbortController();
  private pausedUntil = 0;

  constructor(
    private readonly settings: EmbeddingsSettings,
    private readonly clock: Clock,
  ) {
    const { model = '', dimensions, passagePrefix, batchSize } = settings;
    this.model = model;
    this.key = digest(['openai', model, dimensions, passagePrefix]).slice(0, 16);
    this.batchSize = batchSize;
    setMaxListeners(0, this.closing.signal);
  }

  async embed(texts: string[], purpose: Purpose): Promise<number[][]> {
    if (this.clock.now() < this.pausedUntil) throw new Throttled(this.pausedUntil);
    const prefix = this.settings[`${purpose}Prefix`] ?? '';
    const { response, text } = await this.post(texts.map((each) => prefix + each));
    if (!response.ok) throw this.failureOf(response);
    const { dimensions } = this.settings;
    const vectors = vectorsIn(text);
    const length = dimensions ?? vectors[0]?.length;
    if (vectors.length === texts.length && vectors.every((vector) => vector.length === length))
      return vectors;
    const wanted = dimensions ? `one vector of ${dimensions} dimensions` : 'one vector';
    throw new ProviderFailed(`the embeddings provider did not give ${wanted} for each text`);
  }

  close(): void {
    this.closing.abort();
  }

  private async post(input: string[]): Promise<{ response: Response; text: string }> {
    const { apiKey, model, dimensions, timeoutSeconds } = this.settings;
    const url = new URL(this.settings.url ?? '');
    url.pathname = url.pathname.replace(/(\/embeddings)?\/?$/, '/embeddings');
    const request = new AbortController();
    const abort = (): void => request.abort();
    const timer = setTimeout(abort, timeoutSeconds * 1000);
    this.closing.signal.addEventListener('abort', abort);
    try {
      const response = await httpRequest(url, {
        method: 'POST',
        headers: { 'Content-Type': 'application/json', ...(apiKey && { Authorization: `Bearer ${apiKey}` }) },
        body: JSON.stringify({ model, input, dimensions, encoding_format: 'float' }),
        maxBytes: input.length * MAX_BYTES_PER_TEXT,
        tooLarge: () => new ProviderFailed('the embeddings provider gave an answer that is too large'),
        signal: request.signal,
      });
      return { response, text: await response.text() };
    } catch (error) {
      if (error instanceof ProviderFailed) throw error;
      if (error instanceof RedirectRefused) throw new Error(`the embeddings provider ${error.message}`);
      const what = request.signal.aborted ? `did not answer in ${timeoutSeconds} s` : 'cannot be reached';
      throw new Error(`the embeddings provider ${what}`);
    } finally {
      clearTimeout(timer);
      this.closing.signal.removeEventListener('abort', abort);
    }
  }

  private failureOf({ status, headers }: Response): Error {
    const pause = 1000 * (retryAfterOf(headers, this.clock.now()).retryAfter ?? 0);
    if (pause > 0) {
      this.pausedUntil = this.clock.now() + Math.min(pause, LONGEST_PAUSE_MS);
      return new Throttled(this.pausedUntil);
    }
    const message = `the embeddings provider answered ${status}${HINTS[status] ? ` (${HINTS[status]})` : ''}`;
    if (status >= 500) return new ProviderFailed(message);
    return REJECTION_STATUSES.includes(status) ? new TextsRejected(message) : new Error(message);
  }
}

/** Returns the vectors in the order of the texts, which the response need not keep. */
function vectorsIn(json: string): number[][] {
  try {
    const entries: unknown[] = JSON.parse(json).data;
    return entries
      .filter(isValues)
      .sort((a, b) => Number(a.index) - Number(b.index))
      .map((entry) => entry.embedding)
      .filter(isVector);
  } catch {
    return [];
  }
}

/** A vector of zeros is refused, since it has no direction and no search could find it. */
function isVector(value: unknown): value is number[] {
  return Array.isArray(value) && value.every(Number.isFinite) && value.some(Boolean);
}
