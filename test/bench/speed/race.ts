import { cpus } from 'node:os';
import { inLanes, percentile, timed } from '../figures.js';
import { CLIENTS } from './client.js';

const ROUNDS = Number(process.env.ROUNDS ?? 5);
/** The first rounds find how many calls fill one, and give the compiler time to do its work. */
const WARM_UP_ROUNDS = 8;

export const median = (values) => percentile(values, 0.5);
const busyMs = () =>
  cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys + times.irq, 0);

/**
 * A contender has a `name`, a `server`, and `prepare(count)`, which is not timed. That gives the `count` jobs, and
 * each job takes a lane and `timing`, through which it makes its calls and which gives their results to check.
 */
async function round({ server, prepare }, count, seconds) {
  const jobs = await prepare(count);
  const latencies = [];
  const timing = async (call) => {
    const { result, ms } = await timed(call);
    latencies.push(ms);
    return result;
  };
  const [before, busy] = [await server.usage(), busyMs()];
  const { ms } = await timed(() => inLanes(CLIENTS, count, (index, lane) => jobs[index](lane, timing)));
  const [machineMs, after] = [busyMs() - busy, await server.usage()];
  const calls = latencies.length;
  return {
    next: Math.ceil((count * seconds * 1000) / ms),
    perSecond: (calls * 1000) / ms,
    p50Ms: percentile(latencies, 0.5),
    p99Ms: percentile(latencies, 0.99),
    serverCpuMs: (after.cpuMs - before.cpuMs) / calls,
    machineCpuMs: machineMs / calls,
    memoryMb: after.rss / 2 ** 20,
  };
}

/** Runs the contenders in turn, in an order that flips each round. `ratio` is the median of the rounds' own. */
export async function race(contenders, seconds = 2) {
  const counts = new Map(contenders.map((contender) => [contender, 4 * CLIENTS]));
  const rounds = new Map(contenders.map((contender) => [contender, []]));
  for (let number = -WARM_UP_ROUNDS; number < ROUNDS; number++) {
    for (const contender of number % 2 ? contenders.toReversed() : contenders) {
      const { next, ...figures } = await round(contender, counts.get(contender), seconds);
      counts.set(contender, next);
      if (number >= 0) rounds.get(contender).push(figures);
    }
  }
  const summary = (all) =>
    Object.fromEntries(
      Object.keys(all[0]).map((key) => [key, Number(median(all.map((one) => one[key])).toPrecision(3))]),
    );
  return {
    figures: Object.fromEntries(
      contenders.map((contender) => [contender.name, summary(rounds.get(contender))]),
    ),
    ratio: (ours, theirs) =>
      median(rounds.get(ours).map(({ perSecond }, index) => perSecond / rounds.get(theirs)[index].perSecond)),
  };
}
