import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import type { Clock } from '../../base/clock.js';
import { messageOf } from '../../base/errors.js';
import { digest } from '../../base/values.js';
import type { KnowledgeSettings } from '../../config/settings.js';
import type { Embedder, Purpose } from '../embedder.js';
import { Subprocess } from '../subprocess.js';
import { download, whyNotFetched } from './hub-download.js';
import type { ModelOptions } from './model.js';
import type { EmbeddingRequest } from './model-process.js';

/** Trained for retrieval in twelve languages, Chinese among them, with six layers and under Apache 2.0. */
const DEFAULT_MODEL = 'ibm-granite/granite-embedding-107m-multilingual';
const TIMEOUTS = { idleMs: 120_000, answerMs: 120_000 };
/** After a failure, the hub is not asked again for this long, however many searches come. */
const REFETCH_MS = 5000;

/** A model on this machine. It is fetched and loaded when there is first something to embed. */
export class LocalEmbedder implements Embedder {
  readonly model: string;
  readonly key: string;
  readonly batchSize: number;
  delayCause?: string;
  private readonly folder: string;
  private readonly usage: ModelOptions;
  private readonly runner = new Subprocess<EmbeddingRequest, number[]>('local/model-process.js', TIMEOUTS);
  private readonly closing = new AbortController();
  private fetching?: Promise<void>;

  constructor(
    private readonly settings: KnowledgeSettings,
    private readonly clock: Clock,
  ) {
    const { model = DEFAULT_MODEL, pooling, queryPrefix, passagePrefix, batchSize } = settings.embeddings;
    const cache = settings.modelCache ?? join(homedir(), '.cache', 'signoff', 'models');
    this.model = settings.modelFolder ? basename(settings.modelFolder) : model;
    this.folder = settings.modelFolder ?? join(cache, model.replace('/', '--'));
    this.usage = { pooling, queryPrefix, passagePrefix };
    this.key = digest(['local', this.model, pooling, passagePrefix]).slice(0, 16);
    this.batchSize = batchSize;
  }

  embed(texts: string[], purpose: Purpose): Promise<number[][]> {
    const vectors = this.run(texts, purpose);
    if (purpose === 'passage') return vectors;
    // A search waits for the model to load, but not for it to be downloaded.
    const waitMs = existsSync(this.folder) ? this.settings.embeddings.timeoutSeconds * 1000 : 0;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(
        () => reject(new Error(this.delayCause ?? 'the model is busy or still loading')),
        waitMs,
      );
      vectors.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }

  close(): void {
    this.closing.abort();
    this.runner.close();
  }

  private async run(texts: string[], purpose: Purpose): Promise<number[][]> {
    if (!existsSync(this.folder)) {
      this.fetching ??= this.fetch();
      await this.fetching;
    }
    this.delayCause = undefined;
    const { folder, model: name, usage } = this;
    const vectors: number[][] = [];
    try {
      // One text at a time, so that a search waits behind one passage and not behind a batch.
      for (const text of texts)
        vectors.push(await this.runner.request({ folder, name, usage, text, purpose }));
    } catch (error) {
      throw new Error(`the model ${name} does not run: ${messageOf(error).replaceAll(folder, name)}`);
    }
    return vectors;
  }

  private async fetch(): Promise<void> {
    const { model: id, folder } = this;
    const { hubUrl, offline } = this.settings;
    if (offline) throw new Error(`the model ${id} is not in the cache, and the server is set to be offline`);
    this.delayCause = `the model ${id} is being downloaded`;
    try {
      await download({ id, hubUrl, folder, signal: this.closing.signal });
    } catch (error) {
      this.delayCause = `the model ${id} could not be downloaded: ${whyNotFetched(error)}`;
      throw new Error(this.delayCause);
    } finally {
      this.clock.after(REFETCH_MS, () => {
        this.fetching = undefined;
      });
    }
  }
}
