import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, vi } from 'vitest';
import { cleanUp } from './cleanups.js';
import { HOUR } from './clock.js';

export const DOCUMENTS = {
  'knowledge/handbook.md':
    '# Handbook\n## Time off\nBook a holiday early.\n## Money\nSend each invoice to finance.',
  'knowledge/it/kit.txt': 'Every laptop is encrypted.',
};

export const searcher = (api) => (query, more) => api.must('search_knowledge_base', { query, ...more });
export const statusOf = (api) => api.get('/api/knowledge/status');
export const indexed = (api, timeout) =>
  vi.waitFor(async () => expect((await statusOf(api)).state).toBe('ready'), timeout ?? 30_000);
export const indexedAfterRetries = (server) => server.clock.skipWaits(indexed(server.api), HOUR);
export const headings = (passages) => passages.map((passage) => passage.heading);
export const put = (api, source, bytes) =>
  api.send('PUT', `/api/knowledge/documents/${encodeURIComponent(source)}`, bytes);

async function listen(handle) {
  const server = createServer(handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanUp(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

const TOPICS = [/holiday|vacation/g, /invoice|bill/g, /laptop|computer/g];

/**
 * Stands in for an OpenAI-compatible API, with DashScope's limit of ten texts a request. A text's vector counts
 * its topics. `refuses` is a pattern of texts that it answers with 400, as providers do for one that is too long.
 * `breaks` picks the requests that it answers with 500.
 */
export async function provider() {
  const stand = {
    requests: [],
    behaviour: 'fine',
    refuses: /^$/,
    breaks: () => false,
    answers: Infinity,
    clock: Date,
  };
  const url = await listen(async (request, response) => {
    const body = await json(request);
    stand.requests.push({
      ...body,
      url: request.url,
      key: request.headers.authorization,
      at: stand.clock.now(),
    });
    if (stand.behaviour === 'silent' || stand.answers-- <= 0) return;
    if (stand.behaviour === 'down' || stand.breaks(body.input))
      return response.writeHead(500).end('the key sk-secret is over its quota');
    if (stand.behaviour === 'busy') return response.writeHead(429, { 'Retry-After': '2' }).end();
    if (stand.behaviour === 'garbled') return response.end('{"data":[{"index":0,"embedding":"sk-secret"}]}');
    if (body.input.length > 10 || body.input.some((text) => stand.refuses.test(text)))
      return response.writeHead(400).end('{"error":{"code":"InvalidParameter"}}');
    const vector = (text) =>
      Array.from(
        { length: body.dimensions ?? 4 },
        (_, axis) => text.match(TOPICS[axis] ?? '$^')?.length ?? 0.01,
      );
    const data = body.input.map((text, index) => ({ index, embedding: vector(text) }));
    response.end(JSON.stringify({ data: data.reverse() }));
  });
  const embeddings = { provider: 'openai', url: `${url}/v1/`, apiKey: '${KEY}', model: 'm', batchSize: 2 };
  return Object.assign(stand, {
    settings: (more) => ({ knowledge: { embeddings: { ...embeddings, ...more } } }),
    texts: () => stand.requests.flatMap(({ input }) => input),
  });
}

/** Stands in for the model hub, with one model of these files under any id. */
export async function hub(files) {
  const stand = { fetched: [], behaviour: 'fine', gate: Promise.resolve() };
  const url = await listen(async (request, response) => {
    if (stand.behaviour === 'down') return response.writeHead(503).end();
    if (request.url.startsWith('/api/models/')) {
      const entries = Object.entries(files).map(([path, bytes]) => {
        const size = Buffer.byteLength(bytes);
        const oid = createHash('sha256').update(bytes).digest('hex');
        return { type: 'file', path, size, oid, lfs: Buffer.isBuffer(bytes) ? { oid, size } : undefined };
      });
      return response.setHeader('Content-Type', 'application/json').end(JSON.stringify(entries));
    }
    const path = request.url.split('/resolve/main/')[1];
    stand.fetched.push(path);
    await stand.gate;
    const isDamaged = stand.behaviour === 'damaging' && Buffer.isBuffer(files[path]);
    response.end(isDamaged ? Buffer.alloc(files[path].length) : files[path]);
  });
  return Object.assign(stand, { url });
}

/** The files of a BERT of one layer that changes nothing, in which the two words of each topic share a vector. */
export function tinyModel() {
  const size = 8;
  const vocabulary = [
    '[UNK]',
    '[CLS]',
    '[SEP]',
    'holiday',
    'vacation',
    'invoice',
    'bill',
    'laptop',
    'computer',
  ];
  const filled = (value, ...shape) => ({ shape, values: Array(shape.reduce((a, b) => a * b)).fill(value) });
  const words = filled(0, vocabulary.length, size);
  for (let id = 3; id < vocabulary.length; id++) words.values[id * size + ((id - 3) >> 1)] = 1;
  const tensors = {
    'embeddings.word_embeddings.weight': words,
    'embeddings.position_embeddings.weight': filled(0, 16, size),
    'embeddings.token_type_embeddings.weight': filled(0, 2, size),
  };
  const layer = 'encoder.layer.0';
  const attention = ['query', 'key', 'value'].map((part) => `attention.self.${part}`);
  for (const name of [...attention, 'attention.output.dense', 'intermediate.dense', 'output.dense']) {
    tensors[`${layer}.${name}.weight`] = filled(0, size, size);
    tensors[`${layer}.${name}.bias`] = filled(0, size);
  }
  for (const name of ['embeddings', `${layer}.attention.output`, `${layer}.output`]) {
    tensors[`${name}.LayerNorm.weight`] = filled(1, size);
    tensors[`${name}.LayerNorm.bias`] = filled(0, size);
  }
  // Without this, a text of unknown words would have a vector of zeros.
  tensors[`${layer}.output.LayerNorm.bias`].values[size - 1] = 0.001;
  return {
    'config.json': JSON.stringify({
      model_type: 'bert',
      hidden_act: 'gelu',
      hidden_size: size,
      num_hidden_layers: 1,
      num_attention_heads: 2,
      max_position_embeddings: 16,
      layer_norm_eps: 1e-12,
    }),
    'tokenizer.json': JSON.stringify({
      added_tokens: [],
      normalizer: { type: 'Lowercase' },
      pre_tokenizer: { type: 'BertPreTokenizer' },
      post_processor: { type: 'BertProcessing', cls: ['[CLS]', 1], sep: ['[SEP]', 2] },
      decoder: null,
      model: {
        type: 'WordPiece',
        unk_token: '[UNK]',
        vocab: Object.fromEntries(vocabulary.map((word, id) => [word, id])),
      },
    }),
    'model.safetensors': safetensors(tensors),
  };
}

function safetensors(tensors) {
  const header = {};
  let end = 0;
  for (const [name, { shape, values }] of Object.entries(tensors)) {
    header[name] = { dtype: 'F32', shape, data_offsets: [end, end + 4 * values.length] };
    end += 4 * values.length;
  }
  const text = Buffer.from(JSON.stringify(header));
  const numbers = Float32Array.from(Object.values(tensors).flatMap(({ values }) => values));
  const length = BigUint64Array.of(BigInt(text.length));
  return Buffer.concat([Buffer.from(length.buffer), text, Buffer.from(numbers.buffer)]);
}
