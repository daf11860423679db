// The loopback API that both sides call. It adds one.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const server = createServer(async (request, response) => {
  const { n } = await json(request);
  response.setHeader('Content-Type', 'application/json').end(JSON.stringify({ n: n + 1 }));
});
server.listen(0, '127.0.0.1', () => console.log(`listening on http://127.0.0.1:${server.address().port}`));
