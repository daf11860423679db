import { channel } from 'node:diagnostics_channel';

/** The moments around a write at which a crash has a different meaning. */
export type CommitPoint = 'before_write_recorded' | 'before_write_sent' | 'before_answer_stored';

const points = channel('signoff:commit-point');

/** A fault test subscribes to the channel, and stops the process at the point that it is about. */
export function reachCommitPoint(point: CommitPoint): void {
  points.publish(point);
}
