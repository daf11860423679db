import type { SideEffect } from '../base/errors.js';

/** How far the one request that does a call's work has got. */
export class CallProgress {
  private stage: 'unsent' | 'sent' | 'declined' | 'reported' | 'accepted' = 'unsent';

  constructor(private readonly failsWith: number[] = []) {}

  /** Call just before the first byte is written. */
  readonly sending = (): void => {
    if (this.stage !== 'accepted') this.stage = 'sent';
  };

  answered(status: number): void {
    if (this.stage === 'accepted') return;
    const didNothing = (status >= 400 && status < 500) || [307, 308, 503, ...this.failsWith].includes(status);
    // A 303 follows work that is done, whatever becomes of the request for its result.
    if (status === 303) this.stage = 'accepted';
    else if (didNothing) this.stage = 'declined';
  }

  /** An MCP tool has answered with a result that is an error. */
  reported(): void {
    this.stage = 'reported';
  }

  declined(): void {
    this.stage = 'declined';
  }

  get effect(): SideEffect | undefined {
    if (this.stage === 'reported') return 'partial';
    return this.stage === 'sent' || this.stage === 'accepted' ? 'unknown' : undefined;
  }
}
