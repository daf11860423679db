import type { Endpoints as Routes } from '../../generated/routes.js';
import { can } from '../access/principal.js';
import { SignoffError } from '../base/errors.js';
import type { Metrics } from '../base/metrics.js';
import type { Database } from '../db/database.js';
import { lookup } from '../db/statements.js';
import type { RequestState } from './context.js';

export function monitoringRoutes(
  database: Database,
  metrics: Metrics,
): Pick<Routes<RequestState>, 'getHealth' | 'getReady' | 'getMetrics'> {
  return {
    getHealth(ctx) {
      ctx.body = { status: 'ok' };
    },

    async getReady(ctx) {
      // Lookups have a connection of their own, so both kinds of query are tried.
      await Promise.all([
        database.query('select 1'),
        database.query(lookup('select 1')),
        database.assertRoom(),
      ]);
      ctx.body = { status: 'ready' };
    },

    async getMetrics(ctx) {
      if (!can(ctx.state.principal, 'runs.read_all'))
        throw new SignoffError(
          'forbidden',
          'This key may not read the metrics. It needs the permission "runs.read_all".',
        );
      const { type, text } = await metrics.scrape();
      ctx.set('Content-Type', type);
      ctx.body = text;
    },
  };
}
