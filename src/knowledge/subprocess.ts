import { type ChildProcess, fork } from 'node:child_process';
import { constants, getPriority, setPriority } from 'node:os';
import { messageOf } from '../base/errors.js';
import { packagePath } from '../base/package.js';

type Reply<Result> = { answer: Result } | { failure: string };

export interface Timeouts {
  /** The process is stopped after this long without a request. The next request starts a new one. */
  idleMs: number;
  answerMs: number;
}

/** The process died or ran out of time, as opposed to answering with a failure. */
export class SubprocessLost extends Error {}

/**
 * Runs heavy work in a child process, one request at a time. A worker thread would keep its memory in the server, and
 * could crash it.
 */
export class Subprocess<Request extends object, Result> {
  private child?: ChildProcess;
  private previous: Promise<unknown> = Promise.resolve();
  private idle?: NodeJS.Timeout;
  private isClosed = false;

  /** `script` is a path below `src/knowledge/`, and must call `serveRequests`. */
  constructor(
    private readonly script: string,
    private readonly timeouts: Timeouts,
  ) {}

  request(request: Request): Promise<Result> {
    const answer = this.previous.then(() => this.exchange(request));
    this.previous = answer.catch(() => {});
    return answer;
  }

  close(): void {
    this.isClosed = true;
    this.stop();
  }

  private async exchange(request: Request): Promise<Result> {
    if (this.isClosed) throw new SubprocessLost('the server is shutting down');
    clearTimeout(this.idle);
    const child = this.child ?? this.start();
    const { answerMs, idleMs } = this.timeouts;
    let deadline: NodeJS.Timeout | undefined;
    try {
      const reply = await new Promise<Reply<Result>>((resolve, reject) => {
        const lose = (cause: string): void => {
          this.stop();
          reject(new SubprocessLost(cause));
        };
        deadline = setTimeout(lose, answerMs, `it took more than ${answerMs / 1000} s`);
        child.once('message', resolve).once('close', () => lose('its process ended, perhaps out of memory'));
        child.send(request, (error) => error && lose('its process could not be reached'));
      });
      if ('failure' in reply) throw new Error(reply.failure);
      return reply.answer;
    } finally {
      clearTimeout(deadline);
      child.removeAllListeners('message').removeAllListeners('close');
      this.idle = setTimeout(() => this.stop(), idleMs).unref();
    }
  }

  private start(): ChildProcess {
    // The child parses untrusted files, so it gets no environment variables, and thus none of the server's secrets.
    const child = fork(packagePath('dist/src/knowledge', this.script), {
      env: {},
      execArgv: ['--max-old-space-size=2048'],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    const forget = (): void => {
      if (this.child === child) this.child = undefined;
    };
    this.child = child.on('exit', forget).on('error', forget);
    return child;
  }

  private stop(): void {
    this.child?.kill('SIGKILL');
    this.child = undefined;
  }
}

/** Call this in the child process, to handle the requests of a `Subprocess`. */
export function serveRequests<Request, Result>(answer: (request: Request) => Promise<Result>): void {
  setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
  process.on('disconnect', () => process.exit());
  // A signal to the whole process group is meant for the server, which then stops this process itself.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
  process.on('message', async (request: Request) => {
    const reply = await answer(request).then(
      (result): Reply<Result> => ({ answer: result }),
      (error: unknown): Reply<Result> => ({ failure: messageOf(error) }),
    );
    process.send?.(reply);
  });
}
