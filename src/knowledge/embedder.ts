/** Some models embed a query differently from a passage. */
export type Purpose = 'query' | 'passage';

export interface Embedder {
  /** The model's name, as the settings give it. */
  model: string;
  /**
   * A hash of the settings that affect a vector. It is stored with each, and vectors with different keys are never
   * compared.
   */
  key: string;
  batchSize: number;
  /** Why it cannot embed yet, such as a download in progress. */
  delayCause?: string;
  /** Its errors are safe to show a caller: they contain no URL, key or response body. */
  embed(texts: string[], purpose: Purpose): Promise<number[][]>;
  close(): void;
}

/** The provider rejected these texts, and may accept others. */
export class TextsRejected extends Error {}

/** The provider failed on these texts. The cause may be one of the texts, or an outage. */
export class ProviderFailed extends Error {}

/** The provider has asked for a pause until `until`, in milliseconds since the epoch. */
export class Throttled extends Error {
  constructor(readonly until: number) {
    super('the embeddings provider has asked for a pause');
  }
}
