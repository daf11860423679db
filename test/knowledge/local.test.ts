import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { systemClock } from '../../src/base/clock.js';
import { packagePath } from '../../src/base/package.js';
import { LocalEmbedder } from '../../src/knowledge/local/embedder.js';
import { cleanUp } from '../support/cleanups.js';
import { folderOf } from '../support/files.js';
import {
  DOCUMENTS,
  headings,
  hub,
  indexed,
  indexedAfterRetries,
  searcher,
  statusOf,
  tinyModel,
} from '../support/knowledge.js';
import { serve } from '../support/server.js';

const online = (more) => ({ HF_HUB_OFFLINE: '0', MODEL_CACHE: folderOf(), ...more });

test('the server answers by keyword while its model downloads, and fetches it only once', async () => {
  const stand = await hub({ ...tinyModel(), 'pytorch_model.bin': 'not needed' });
  let open = () => {};
  stand.gate = new Promise((resolve) => {
    open = resolve;
  });
  const env = online({ HF_ENDPOINT: stand.url });
  // On a busy machine the model can take longer to load than a search waits by default.
  const settings = { knowledge: { embeddings: { provider: 'local', timeoutSeconds: 45 } } };
  const first = await serve({ ...DOCUMENTS, 'server.yaml': settings }, { env });
  await expect.poll(() => stand.fetched.length).toBe(1);
  expect(await searcher(first.api)('invoices')).toMatchObject({
    mode: 'keyword',
    note: expect.stringContaining('is being downloaded'),
    data: [{ heading: 'Money' }],
  });
  open();
  await indexed(first.api);
  expect(await searcher(first.api)('vacation')).toMatchObject({
    mode: 'semantic',
    data: [{ heading: 'Time off' }],
  });
  await first.close();

  stand.behaviour = 'down';
  const { api } = await serve(first.folder, { env, store: first.store });
  expect(headings((await searcher(api)('computer')).data)).toEqual(['kit']);
  expect(stand.fetched).toEqual(['config.json', 'tokenizer.json', 'model.safetensors']);
});

test.each([
  ['down', 'the hub answered 503'],
  ['damaging', 'its model.safetensors came damaged'],
])('a hub that is %s leaves nothing in the cache, is named, and is tried again', async (behaviour, cause) => {
  const stand = Object.assign(await hub(tinyModel()), { behaviour });
  const env = online({ HF_ENDPOINT: stand.url });
  const server = await serve(DOCUMENTS, { env });
  const { api } = server;
  await expect.poll(async () => (await statusOf(api)).note).toContain(cause);
  expect(await searcher(api)('invoice')).toMatchObject({
    mode: 'keyword',
    note: expect.stringContaining(cause),
    data: [{ heading: 'Money' }],
  });
  expect(readdirSync(env.MODEL_CACHE)).toEqual([]);
  stand.behaviour = 'fine';
  await indexedAfterRetries(server);
});

test('a model in a folder needs no hub, and reads a text longer than its window to the end', async () => {
  const files = Object.entries(tinyModel()).map(([name, bytes]) => [`models/tiny/${name}`, bytes]);
  const { api } = await serve({
    ...Object.fromEntries(files),
    ...DOCUMENTS,
    'knowledge/it/kit.txt': `${'and so on '.repeat(20)} laptop`,
    'server.yaml': { knowledge: { embeddings: { provider: 'local', model: './models/tiny' } } },
  });
  await indexed(api);
  expect(headings((await searcher(api)('computer', { threshold: 0.1 })).data)).toEqual(['kit']);
});

test('a folder that holds no model is named, and search goes on by keyword', async () => {
  const { api } = await serve({
    ...DOCUMENTS,
    'models/none/config.json': '{}',
    'server.yaml': { knowledge: { embeddings: { provider: 'local', model: 'models/none' } } },
  });
  await expect
    .poll(async () => (await searcher(api)('invoice')).note)
    .toMatch(/the model none does not run: its folder needs config.json, tokenizer.json/);
});

describe.skipIf(!process.env.HUB_MODELS)('with models from the hub', { timeout: 400_000 }, () => {
  test('with no settings, a question that shares no word with its answer finds it, in either language', async () => {
    const env = online({ MODEL_CACHE: process.env.HUB_MODELS });
    const { api } = await serve(
      {
        'knowledge/rules.md': `## Bereavement\nFive paid days are granted after the death of a parent.
## Hotels\nA room may cost 160 euros a night.\n## Passwords\nUse twelve characters or more.
## 婚假\n依法登记结婚的员工享有十天带薪假期。`,
      },
      { env },
    );
    await indexed(api, 300_000);
    for (const [query, heading] of [
      ['My father passed away', 'Bereavement'],
      ['住宿标准是多少', 'Hotels'],
      ['I am getting married', '婚假'],
    ]) {
      expect((await searcher(api)(query, { mode: 'keyword' })).data).toEqual([]);
      const { mode, data, nearest } = await searcher(api)(query);
      expect([mode, (nearest ?? data)[0].heading]).toEqual(['semantic', heading]);
    }
    const example = await serve(packagePath('config'), { env });
    await indexed(example.api, 100_000);
    expect((await searcher(example.api)('How much vacation do I get?')).data[0].source).toMatch(/leave/);
  });

  test("a model's safetensors give the vectors that its own ONNX export gives", async () => {
    const texts = ['Who approves a purchase of 5,000 euros?', 'The airline lost my suitcase. '.repeat(20)];
    const [ours, theirs] = await Promise.all(
      ['sentence-transformers', 'Xenova'].map((owner) => {
        const embeddings = { model: `${owner}/all-MiniLM-L6-v2` };
        const embedder = new LocalEmbedder({ embeddings, modelCache: process.env.HUB_MODELS }, systemClock);
        cleanUp(() => embedder.close());
        return embedder.embed(texts, 'passage');
      }),
    );
    const cosine = (a, b) => a.reduce((sum, value, axis) => sum + value * b[axis], 0);
    // The export is quantized to eight bits.
    for (const index of [0, 1]) expect(cosine(ours[index], theirs[index])).toBeGreaterThan(0.97);
    expect(cosine(ours[0], theirs[1])).toBeLessThan(0.3);
  });
});
