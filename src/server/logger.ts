import { type DestinationStream, type Logger, pino } from 'pino';

/** JSON lines, by default on standard error. An error is logged without the fields in which a driver repeats its data. */
export function createLogger(level: string, destination: DestinationStream = pino.destination(2)): Logger {
  const err = ({ name, message, stack }: Error): object => ({ name, message, stack });
  const formatters = { level: (label: string): object => ({ level: label }) };
  return pino(
    { level, serializers: { err }, formatters, timestamp: pino.stdTimeFunctions.isoTime },
    destination,
  );
}
