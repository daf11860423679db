import { Temporal } from 'temporal-polyfill';
import { localTime } from '../../../base/dates.js';
import { Decimal } from '../../../base/decimal.js';
import { equals } from '../comparison.js';
import { Duration } from '../duration.js';
import { type Environment, FeelError, invalidOperation } from '../environment.js';
import { DateTime, ifValid, isMoment, PlainDate, parseDate, Time } from '../temporal.js';
import { describeValue, haveOneType, type Value } from '../values.js';
import {
  any,
  type Functions,
  number,
  optional,
  rest,
  type Signature,
  signature,
  text,
  typed,
} from './signature.js';

function valid<T extends Value>(value: T | undefined, type: string, ...given: Value[]): T {
  if (value === undefined)
    throw new FeelError(`${given.map(describeValue).join(', ')} is not a valid ${type}`);
  return value;
}

/** The last signature of a conversion function, which reports arguments that fit none of the others. */
function otherwise(type: string): Signature {
  return signature([rest(any('from'))], (given, environment) =>
    invalidOperation(environment, given, `${given.map(describeValue).join(', ')} is not a valid ${type}`),
  );
}

function dateOf(year: Decimal, month: Decimal, day: Decimal): PlainDate {
  const date = ifValid(() => new PlainDate(year.toNumber(), month.toNumber(), day.toNumber()));
  return valid(date, 'date', year, month, day);
}

function timeOf(hour: Decimal, minute: Decimal, second: Decimal, offset?: Duration): Time {
  const time = ifValid(() => {
    const whole = new Temporal.PlainTime(hour.toNumber(), minute.toNumber(), second.toNumber());
    const local = whole.add({ nanoseconds: second.modulo(1).times(1e9).trunc().toNumber() });
    return new Time(local, offset && offsetText(offset));
  });
  return valid(time, 'time', hour, minute, second, ...(offset ? [offset] : []));
}

/** Formats an offset, such as -05:30. */
function offsetText({ length }: Duration): string {
  const minutes = length.abs().dividedBy(60).toNumber();
  const digits = [Math.floor(minutes / 60), minutes % 60].map((count) => String(count).padStart(2, '0'));
  return `${length.lt(0) ? '-' : '+'}${digits.join(':')}`;
}

function calendar(read: (date: PlainDate) => Value): Signature {
  return signature([typed('date', 'date')], read);
}

/** Unlike `=`, this treats the same instant in two zones as different. */
function isSame(a: Value, b: Value, environment: Environment): Value {
  if (!isMoment(a) || !isMoment(b)) return equals(a, b, environment);
  const spelling = (value: Value): string => String(value).replace(/[+-]00:00$/, 'Z');
  return haveOneType(a, b) && spelling(a) === spelling(b);
}

export const DATE_FUNCTIONS: Functions = {
  now: signature([], (clock) => DateTime.now(clock)),
  today: signature([], (clock) => localTime(clock).toPlainDate()),
  date: [
    signature([text('from')], (from) => valid(parseDate(from), 'date', from)),
    signature([typed('from', 'date')], (from) => from),
    signature([number('year'), number('month'), number('day')], dateOf),
    otherwise('date'),
  ],
  time: [
    signature([text('from')], (from) => valid(Time.parse(from), 'time', from)),
    signature([typed('from', 'time')], (from) => from),
    signature([typed('from', 'date')], () => new Time(new Temporal.PlainTime(), 'UTC')),
    signature(
      [number('hour'), number('minute'), number('second'), optional(typed('offset', 'duration'))],
      timeOf,
    ),
    otherwise('time'),
  ],
  'date and time': [
    signature([text('from')], (from) => valid(DateTime.parse(from), 'date and time', from)),
    signature([typed('from', 'date and time')], (from) => from),
    signature([typed('date', 'date'), typed('time', 'time')], DateTime.of),
    signature([text('date'), typed('time', 'time')], (date, time) =>
      DateTime.of(valid(parseDate(date), 'date', date), time),
    ),
    otherwise('date and time'),
  ],
  duration: signature([text('from')], (from) => valid(Duration.parse(from), 'duration', from)),
  'years and months duration': signature([typed('from', 'date'), typed('to', 'date')], (from, to) =>
    Duration.ofMonths(from.until(to, { largestUnit: 'months' }).months),
  ),
  'day of year': calendar((date) => new Decimal(date.dayOfYear)),
  'week of year': calendar(({ weekOfYear }) => (weekOfYear ? new Decimal(weekOfYear) : null)),
  'day of week': calendar((date) => date.toLocaleString('en', { weekday: 'long' })),
  'month of year': calendar((date) => date.toLocaleString('en', { month: 'long' })),
  is: signature([any('value1'), any('value2')], isSame),
};
