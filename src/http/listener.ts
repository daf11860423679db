import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { Socket } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { StartError } from '../base/errors.js';
import type { Settings } from '../config/settings.js';

export const DRAIN_MS = 10_000;
const FIRST_BYTE_MS = 250;
const BACKLOG_WAIT_MS = 2000;
const QUICK_TURN_MS = 0.2;

/** Starts listening, and returns the URL at which this machine can reach the server. */
export async function listen(server: Server, { host, port }: Settings): Promise<string> {
  // Longer than the idle timeout of common proxies, so that they never reuse a connection as it closes.
  server.keepAliveTimeout = 75_000;
  await once(server.listen(port, host), 'listening').catch((error: Error) => {
    throw new StartError(
      `Cannot listen on ${host}:${port} (${Object(error).code}). Choose another with --host or --port.`,
    );
  });
  const reachable =
    { '0.0.0.0': '127.0.0.1', '::': '127.0.0.1' }[host] ?? (host.includes(':') ? `[${host}]` : host);
  return `http://${reachable}:${Object(server.address()).port}`;
}

/**
 * Creates the HTTP server. `drain` stops listening, lets the requests in flight finish, and then closes all
 * connections.
 */
export function createHttpServer(app: RequestListener): { server: Server; drain(): Promise<void> } {
  let deferred: (() => void)[] | undefined;
  const server = createServer((request, response) =>
    deferred ? deferred.push(() => app(request, response)) : app(request, response),
  );
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
  // Clients open connections ahead of need, and Node counts one that has never been used as busy.
  const closeUnused = (): void => {
    for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
  };
  const drain = async (): Promise<void> => {
    // New requests are deferred until the listener is closed, or a busy server's event loop would never be quiet.
    deferred = [];
    await waitForEmptyBacklog(server);
    const closed = new Promise((resolve) => server.close(resolve));
    for (const serve of deferred) serve();
    deferred = undefined;
    const timers = [
      setInterval(() => server.closeIdleConnections(), 50),
      setTimeout(() => setImmediate(closeUnused), FIRST_BYTE_MS),
      setTimeout(() => server.closeAllConnections(), DRAIN_MS),
    ];
    await closed;
    for (const timer of timers) clearTimeout(timer);
  };
  return { server, drain };
}

/**
 * Closing a listener resets the connections in its accept backlog, on which a proxy has already sent requests. The
 * backlog is known to be empty after a quick turn of the event loop that accepted no connection.
 */
async function waitForEmptyBacklog(server: Server): Promise<void> {
  let accepted = 0;
  server.on('connection', () => accepted++);
  const deadline = performance.now() + BACKLOG_WAIT_MS;
  await nextTurn();
  for (let began = performance.now(); began < deadline; began = performance.now()) {
    accepted = 0;
    await nextTurn();
    if (accepted === 0 && performance.now() - began < QUICK_TURN_MS) return;
  }
}
