import { setTimeout as sleep } from 'node:timers/promises';

/** Many MCP hosts give up on a call after this long, so a later message would find nobody waiting. */
const OUTAGE_MS = 60_000;
const RETRY_MS = 500;

// These wait for real I/O, so they use real time and not the server's `Clock`.

/** Waits for the work to finish, but for no longer than `ms`. */
export async function waitAtMost(ms: number, work: Promise<unknown>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  await Promise.race([
    work,
    new Promise((resolve) => {
      timer = setTimeout(resolve, ms);
    }),
  ]);
  clearTimeout(timer);
}

/** Retries the work while it fails with a temporary error, until a minute after `since`. */
export async function retryDuringOutage(
  work: () => Promise<void>,
  isTemporary: (error: unknown) => boolean,
  since = Date.now(),
): Promise<void> {
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!isTemporary(error) || Date.now() - since > OUTAGE_MS) throw error;
      await sleep(RETRY_MS);
    }
  }
}
