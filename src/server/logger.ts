import { type DestinationStream, type Logger, pino } from 'pino';

/** How much of the log is kept in memory while it cannot be written. */
const BACKLOG_BYTES = 1024 * 1024;

/** The log may be a file on a disk that is full, which must not end the server. */
function standardError(): DestinationStream {
  const stream = pino.destination({ dest: 2, sync: true, maxLength: BACKLOG_BYTES });
  // A dropped line causes no write, so this forces one. Otherwise the backlog would stay after the disk has space
  // again.
  return stream.on('error', () => {}).on('drop', () => stream.write(''));
}

/**
 * Logs JSON lines, by default to standard error. Only an error's name, message and stack are logged, because a
 * database driver puts row data into its other fields.
 */
export function createLogger(level: string, destination: DestinationStream = standardError()): Logger {
  const err = ({ name, message, stack }: Error): object => ({ name, message, stack });
  const formatters = { level: (label: string): object => ({ level: label }) };
  return pino(
    { level, serializers: { err }, formatters, timestamp: pino.stdTimeFunctions.isoTime },
    destination,
  );
}
