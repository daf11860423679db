import { subscribe } from 'node:diagnostics_channel';

// Preloaded into a server, which it kills at the commit point that STOP_AT names.
subscribe('signoff:commit-point', (point) => {
  if (point === process.env.STOP_AT) process.kill(process.pid, 'SIGKILL');
});
