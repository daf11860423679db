/**
 * The server's source of time. It is passed in, so that a test can move it instead of waiting.
 *
 * A time that replicas must agree on, such as when a session expires, is taken in SQL from `signoff.now()`, because
 * their own clocks may differ. The test clock moves that function too.
 *
 * A timeout that guards real I/O, such as a ping to the database, uses Node's own timers: moving the clock must not
 * make a healthy connection look dead.
 */
export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
  /** Runs `action` once, after `ms`. Returns a function that cancels it. The timer does not keep the process alive. */
  after(ms: number, action: () => void): () => void;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, action) {
    const timer = setTimeout(action, ms).unref();
    return () => clearTimeout(timer);
  },
};

export function sleep(clock: Clock, ms: number): Promise<void> {
  return new Promise((resolve) => clock.after(ms, resolve));
}

/** Runs `action` every `ms`. Returns a function that stops it. */
export function every(clock: Clock, ms: number, action: () => void): () => void {
  const tick = (): void => {
    cancel = clock.after(ms, tick);
    action();
  };
  let cancel = clock.after(ms, tick);
  return () => cancel();
}
