import { resolve } from 'node:path';
import { SignoffError, StartError } from '../../base/errors.js';
import { makeDirectoryDurably } from '../../base/fsync.js';
import { type Database, type Listener, type Sql, transact } from '../database.js';
import { diskFull, FolderSpace, isDiskFull } from '../disk-space.js';
import type { Statement } from '../statements.js';
import { EmbeddedConnection } from './connection.js';
import { type FolderLock, lockFolder } from './folder-lock.js';

/** A start takes a second of CPU, so after one has failed, not every query tries again. */
const RESTART_EVERY_MS = 5000;

export function clusterIn(folder: string): string {
  return resolve(folder, 'postgres');
}

/** Returns as soon as the folder is locked. The database starts meanwhile, and the first query waits for it. */
export async function openEmbedded(folder: string): Promise<Database> {
  try {
    makeDirectoryDurably(folder);
    const lock = await lockFolder(folder);
    return new Embedded(folder, lock);
  } catch (error) {
    if (!isDiskFull(error)) throw error;
    throw new StartError(`The disk of the data folder ${folder} is full. Make room, and start again.`);
  }
}

/** The embedded database, PGlite. It is read-only while its disk is nearly full, and is restarted if it crashes. */
class Embedded implements Database {
  readonly embedded = true;
  readonly isTransaction = false;
  private readonly listeners = new Map<string, Listener>();
  private readonly space: FolderSpace;
  private connection: EmbeddedConnection;
  private startedAt = 0;
  private lastWork: Promise<unknown> = Promise.resolve();
  private isClosed = false;

  constructor(
    private readonly folder: string,
    readonly local: FolderLock,
  ) {
    this.space = new FolderSpace(folder);
    this.connection = this.start();
  }

  query<Row>(text: string | Statement, parameters?: unknown[]): Promise<Row[]> {
    return this.serialized(async () => (await this.connect()).query(text, parameters));
  }

  afterCommit(action: () => void): void {
    action();
  }

  transaction<T>(work: (tx: Sql) => Promise<T>): Promise<T> {
    return this.serialized(async () => transact((await this.connect()).query, work));
  }

  async listen(channel: string, listener: Listener): Promise<void> {
    this.listeners.set(channel, listener);
    await this.query(`listen ${channel}`);
  }

  async assertRoom(): Promise<void> {
    if (!(await this.space.hasRoom())) throw diskFull();
  }

  async close(): Promise<void> {
    await this.serialized(async () => {
      if (!this.isClosed) await this.connection.close();
      this.isClosed = true;
    });
    await this.local.release();
  }

  /** There is one connection, so a query or a whole transaction waits for all before it. */
  private serialized<T>(work: () => Promise<T>): Promise<T> {
    const result = this.lastWork.then(work);
    this.lastWork = result.catch(() => {});
    return result;
  }

  private async connect(): Promise<EmbeddedConnection> {
    if (this.isClosed) throw new SignoffError('unavailable', 'The server is shutting down.');
    const hasRoom = await this.space.hasRoom();
    const { fault, hasStarted } = this.connection;
    // The first restart after a crash is tried even on a full disk, since reads may then work again.
    if (fault && (hasStarted || (hasRoom && performance.now() - this.startedAt >= RESTART_EVERY_MS)))
      await this.restart();
    await this.connection.setReadOnly(!hasRoom);
    return this.connection;
  }

  private start(): EmbeddedConnection {
    this.startedAt = performance.now();
    return new EmbeddedConnection(clusterIn(this.folder), this.space, (channel, payload) =>
      this.listeners.get(channel)?.notified(payload),
    );
  }

  private async restart(): Promise<void> {
    await this.connection.close();
    this.connection = this.start();
    for (const [channel, listener] of this.listeners) {
      await this.connection.query(`listen ${channel}`);
      listener.reconnected();
    }
  }
}
