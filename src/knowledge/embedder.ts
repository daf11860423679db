/** Some models are told which of the two a text is. */
export type Purpose = 'query' | 'passage';

export interface Embedder {
  /** As the settings name it. */
  model: string;
  /** One word for all that shapes a vector. It is stored beside each, and vectors of two keys are never compared. */
  key: string;
  batchSize: number;
  /** Why it cannot embed yet, where that is known without trying. */
  obstacle?: string;
  /** Its errors are fit to show to a caller: they hold no URL, key or upstream body. */
  embed(texts: string[], purpose: Purpose): Promise<number[][]>;
  close(): void;
}

/** The provider objects to these texts, and may take others. */
export class TextsRejected extends Error {}

/** The provider broke down on these texts. The cause may be one of them, or an outage. */
export class ProviderFailed extends Error {}

/** The provider has said when to come back, in milliseconds since the epoch. */
export class Throttled extends Error {
  constructor(readonly until: number) {
    super('the embeddings provider has asked for a pause');
  }
}
