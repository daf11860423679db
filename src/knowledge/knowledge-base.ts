import type { Logger } from 'pino';
import type { Clock } from '../base/clock.js';
import { messageOf } from '../base/errors.js';
import type { KnowledgeSettings } from '../config/settings.js';
import type { Database } from '../db/database.js';
import type { JobQueue } from '../db/jobs/job-queue.js';
import { type Embedder, Throttled } from './embedder.js';
import { countUnread, embedPassages, parseNextDocument } from './indexing.js';
import { LocalEmbedder } from './local/embedder.js';
import { OpenAiEmbedder } from './openai-embedder.js';
import { DocumentParser } from './parser.js';
import { coverage } from './vectors.js';

/** A job works for this long and then queues another, so that it rarely runs past its expiry in the queue. */
const JOB_MS = 30_000;
const LONGEST_BACKOFF_MS = 300_000;

const PROVIDERS: Record<
  KnowledgeSettings['embeddings']['provider'],
  (settings: KnowledgeSettings, clock: Clock) => Embedder | undefined
> = {
  none: () => undefined,
  local: (settings, clock) => new LocalEmbedder(settings, clock),
  openai: (settings, clock) => new OpenAiEmbedder(settings.embeddings, clock),
};

/**
 * Runs the background jobs that parse documents and embed passages. The remaining work is in the tables: documents that
 * still have their bytes, and passages with no vector from this model. A job only tells a replica to look.
 */
export class KnowledgeBase {
  readonly embedder?: Embedder;
  /** For requests. Background jobs have their own parser, so that a long document does not delay a request. */
  readonly parser = new DocumentParser();
  private readonly backgroundParser = new DocumentParser();
  private failure?: { cause: string; count: number };
  private readonly failureCounts = new Map<number, number>();
  private isClosed = false;

  constructor(
    private readonly database: Database,
    private readonly queue: JobQueue,
    settings: KnowledgeSettings,
    private readonly logger: Logger,
    private readonly clock: Clock,
  ) {
    this.embedder = PROVIDERS[settings.embeddings.provider](settings, clock);
  }

  /** Why embedding is delayed, as far as this replica knows. */
  get delayCause(): string | undefined {
    return this.embedder?.delayCause ?? this.failure?.cause;
  }

  start(): Promise<void> {
    const { embedder } = this;
    this.queue.work('documents', () => this.read());
    if (embedder) this.queue.work('embeddings', () => this.embed(embedder));
    return this.wake();
  }

  /**
   * Queues jobs for any remaining work. Call it after the commit, or a job that is already queued might run too early.
   */
  async wake(): Promise<void> {
    const { database, queue, embedder } = this;
    const jobs = [{ data: {}, key: 'now' }];
    if ((await countUnread(database)) > 0) await queue.send(database, 'documents', jobs);
    if (embedder && (await coverage(database, embedder.key)).waiting > 0)
      await queue.send(database, 'embeddings', jobs);
  }

  close(): void {
    this.isClosed = true;
    for (const part of [this.embedder, this.parser, this.backgroundParser]) part?.close();
  }

  private timeSlice(): () => boolean {
    const deadline = this.clock.now() + JOB_MS;
    return () => this.isClosed || this.clock.now() > deadline;
  }

  private async read(): Promise<void> {
    const isOver = this.timeSlice();
    let isMore = true;
    while (isMore && !isOver())
      isMore = await parseNextDocument(this.database, this.backgroundParser, this.logger);
    await this.wake();
  }

  private async embed(embedder: Embedder): Promise<void> {
    try {
      await embedPassages(this.database, embedder, this.failureCounts, this.timeSlice());
      this.failure = undefined;
    } catch (error) {
      if (!this.isClosed) return this.embedLater(error);
    }
    await this.wake();
  }

  private async embedLater(error: unknown): Promise<void> {
    const cause = messageOf(error);
    if (cause !== this.failure?.cause)
      this.logger.warn({ cause }, 'embedding is held up, and will be tried again');
    const count = (this.failure?.count ?? 0) + 1;
    this.failure = { cause, count };
    const backoff = Math.min(500 * 2 ** count, LONGEST_BACKOFF_MS);
    const at = error instanceof Throttled ? error.until : this.clock.now() + backoff;
    // The job's key is the cause, so that a long backoff from an earlier cause does not delay this retry.
    await this.queue.send(this.database, 'embeddings', [{ data: {}, key: cause, at }]);
  }
}
