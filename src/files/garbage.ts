import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const MIB = 1024 * 1024;

let collect: ((options?: { type: 'minor' }) => void) | undefined;

/**
 * Call for each chunk of a file. The buffers that sockets and the driver leave behind are outside the heap, and V8
 * lets over 100 MB of them gather in one 50 MiB transfer. A minor collection takes about a millisecond and frees
 * most. Only a full one frees the chunks of a download.
 */
export function collectSpentBuffers(bytesSoFar: number): void {
  if (bytesSoFar === 0 || bytesSoFar % MIB !== 0) return;
  if (!collect) setFlagsFromString('--expose-gc');
  collect ??= runInNewContext('gc');
  if (bytesSoFar % (16 * MIB) === 0) collect?.();
  else collect?.({ type: 'minor' });
}
