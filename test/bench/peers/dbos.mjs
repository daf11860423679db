import { DBOS } from '@dbos-inc/dbos-sdk';
import { z } from 'zod';
import { host } from './host.mjs';

const step = (name, work) => DBOS.runStep(work, { name });

const pure = DBOS.registerWorkflow(
  async (n) => {
    const doubled = await step('doubled', async () => n * 2);
    const size = await step('size', async () => (doubled > 100 ? 'large' : 'small'));
    return { n: await step('total', async () => doubled + (size === 'large' ? 1 : 0)) };
  },
  { name: 'pure' },
);

const effects = DBOS.registerWorkflow(
  async (first) => {
    let n = first;
    for (const name of ['one', 'two', 'three']) {
      n = await step(name, async () => {
        const headers = {
          'Content-Type': 'application/json',
          'Idempotency-Key': `${DBOS.workflowID}.${name}`,
        };
        const response = await fetch(`${process.env.API}/add`, {
          method: 'POST',
          headers,
          body: JSON.stringify({ n }),
        });
        return (await response.json()).n;
      });
    }
    return { n };
  },
  { name: 'effects' },
);

DBOS.setConfig({ name: 'peer', systemDatabaseUrl: process.env.DATABASE_URL, logLevel: 'error' });
await DBOS.launch();
const tool = (workflow) => [{ n: z.number() }, async ({ n }) => ({ output: await workflow(n) })];
host({ pure: tool(pure), effects: tool(effects) });
