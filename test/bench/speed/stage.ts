import { fileURLToPath } from 'node:url';
import { launch, scratchDatabase, startServer } from '../server.js';

/** Starts servers, each on a new database, and ends them all when the scene is over. */
export async function onStage(scene) {
  const endings = [];
  const newDatabase = async () => {
    const database = await scratchDatabase();
    endings.push(database.drop);
    return database;
  };
  const kept = (server) => endings.push(server.stop) && server;
  try {
    return await scene({
      /** As it is shipped, with its log of each call, which goes to a file. */
      async ours(files) {
        const database = await newDatabase();
        const nodeArgs = process.env.PROFILE ? ['--cpu-prof', `--cpu-prof-dir=${process.env.PROFILE}`] : [];
        return { ...kept(await startServer(files, { database, nodeArgs, logs: true })), database };
      },
      embedded: async (files) => kept(await startServer(files, { logs: true })),
      async peer(name, env) {
        const script = fileURLToPath(new URL(`../peers/${name}.mjs`, import.meta.url));
        return kept(await launch([script], { env: { DATABASE_URL: (await newDatabase()).url, ...env } }));
      },
    });
  } finally {
    for (const end of endings.reverse()) await end();
  }
}
