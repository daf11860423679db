import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';

const SECONDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 60];

/** A value of a gauge, and its labels. */
export type GaugeSample = { value: number } & Record<string, string | number>;

/** The Prometheus metrics of one replica. No label holds text from a caller, so the number of series is bounded. */
export class Metrics {
  private readonly registry = new Registry();
  private readonly registers = [this.registry];
  private isObserving = false;

  readonly requests: Histogram<'route' | 'method' | 'status'> = new Histogram({
    name: 'signoff_http_request_duration_seconds',
    help: 'HTTP requests to this replica, by the route of the spec.',
    labelNames: ['route', 'method', 'status'],
    buckets: SECONDS,
    registers: this.registers,
  });

  readonly toolCalls: Counter<'tool' | 'outcome'> = new Counter({
    name: 'signoff_tool_calls_total',
    help: 'Tool calls to this replica. The outcome is ok, or the code of the error.',
    labelNames: ['tool', 'outcome'],
    registers: this.registers,
  });

  readonly unknownHooks: Counter<'event'> = new Counter({
    name: 'signoff_hook_outcomes_unknown_total',
    help: 'Writes of hooks on this replica whose outcome is unknown. They are not repeated.',
    labelNames: ['event'],
    registers: this.registers,
  });

  /**
   * Adds a gauge that is read at each scrape. If `read` fails, the gauge has no value and the others are still served.
   */
  gauge(name: string, help: string, labelNames: string[], read: () => Promise<GaugeSample[]>): void {
    const gauge: Gauge = new Gauge({
      name,
      help,
      labelNames,
      registers: this.registers,
      async collect() {
        const readings = await read().catch(() => []);
        gauge.reset();
        gauge.remove({});
        for (const { value, ...labels } of readings) gauge.set(labels, value);
      },
    });
  }

  /** Node's default metrics need timers and observers, so they are only collected from the first scrape on. */
  async scrape(): Promise<{ type: string; text: string }> {
    if (!this.isObserving) collectDefaultMetrics({ register: this.registry });
    this.isObserving = true;
    return { type: this.registry.contentType, text: await this.registry.metrics() };
  }
}
