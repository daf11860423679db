import { setTimeout as sleep } from 'node:timers/promises';

/** Many MCP hosts give up on a call after this long, so a later message would find nobody waiting. */
const OUTAGE_MS = 60_000;
const RETRY_MS = 500;

/** Waits for the work, or until the time is up. */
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

/** Repeats the work while it fails for a cause that may pass, for a while `since` it was first due. */
export async function retryDuringOutage(
  work: () => Promise<void>,
  mayPass: (error: unknown) => boolean,
  since = Date.now(),
): Promise<void> {
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!mayPass(error) || Date.now() - since > OUTAGE_MS) throw error;
      await sleep(RETRY_MS);
    }
  }
}
