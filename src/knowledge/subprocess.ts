import { type ChildProcess, fork } from 'node:child_process';
import { constants, getPriority, setPriority } from 'node:os';
import { messageOf } from '../base/errors.js';
import { packagePath } from '../base/package.js';

type Reply<Answer> = { answer: Answer } | { failure: string };

export interface Timeouts {
  /** With no question for this long the process ends, and the next question starts another. */
  idleMs: number;
  answerMs: number;
}

/** The process died or ran out of time, as opposed to answering with a failure. */
export class SubprocessLost extends Error {}

/**
 * Heavy work in a process of its own, one question at a time. A thread would not do: it keeps its memory in
 * the server, can take the server down with it, and shares the V8 flags that the embedded database sets.
 */
export class Subprocess<Question extends object, Answer> {
  private child?: ChildProcess;
  private turn: Promise<unknown> = Promise.resolve();
  private idle?: NodeJS.Timeout;
  private isClosed = false;

  /** `script` is below `src/knowledge/`, and calls `answerWith`. */
  constructor(
    private readonly script: string,
    private readonly bounds: Timeouts,
  ) {}

  ask(question: Question): Promise<Answer> {
    const answer = this.turn.then(() => this.exchange(question));
    this.turn = answer.catch(() => {});
    return answer;
  }

  close(): void {
    this.isClosed = true;
    this.stop();
  }

  private async exchange(question: Question): Promise<Answer> {
    if (this.isClosed) throw new SubprocessLost('the server is shutting down');
    clearTimeout(this.idle);
    const child = this.child ?? this.start();
    const { answerMs, idleMs } = this.bounds;
    let deadline: NodeJS.Timeout | undefined;
    try {
      const reply = await new Promise<Reply<Answer>>((resolve, reject) => {
        const lose = (cause: string): void => {
          this.stop();
          reject(new SubprocessLost(cause));
        };
        deadline = setTimeout(lose, answerMs, `it took more than ${answerMs / 1000} s`);
        child.once('message', resolve).once('close', () => lose('its process ended, perhaps out of memory'));
        child.send(question, (error) => error && lose('its process could not be reached'));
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
    // It parses what strangers wrote, so it is given none of the server's secrets.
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

/** The other end of a `Subprocess`. */
export function serveRequests<Question, Answer>(answer: (question: Question) => Promise<Answer>): void {
  setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
  process.on('disconnect', () => process.exit());
  // A signal to the whole group is for the server, which then ends this process itself.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
  process.on('message', async (question: Question) => {
    const reply = await answer(question).then(
      (result): Reply<Answer> => ({ answer: result }),
      (error: unknown): Reply<Answer> => ({ failure: messageOf(error) }),
    );
    process.send?.(reply);
  });
}
