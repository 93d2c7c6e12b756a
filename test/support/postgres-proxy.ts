import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/** What to do with the next commit: drop it, let it land and drop its answer, or hold it while the server waits. */
type Cut = 'before' | 'after' | 'held';

/** A loopback TCP proxy in front of PostgreSQL that counts round trips and breaks connections on request. */
export async function startProxy(target: string) {
  const url = new URL(target);
  const upstream = { host: url.hostname, port: Number(url.port || 5432) };
  const sockets = new Set<Socket>();
  let cut: { when: Cut; meanwhile?: () => Promise<void> } | undefined;

  const server = createServer((client) => {
    if (proxy.mode === 'refuse') return void client.destroy();
    const database = connect(upstream);
    for (const socket of [client, database]) {
      sockets.add(socket.setNoDelay());
      socket.on('error', () => {}).on('close', () => sockets.delete(socket));
    }
    database.pipe(client);
    const hangUp = () => database.destroy();
    client.on('close', hangUp);
    client.on('data', async (chunk) => {
      if (proxy.mode === 'silent') return;
      if (proxy.mode === 'reset') {
        proxy.mode = 'open';
        return void client.destroy();
      }
      proxy.sent.push(chunk.toString('latin1'));
      // A commit is seen by its text, which a connection in pooler mode sends every time.
      if (!cut || !chunk.includes('\0commit\0')) return void database.write(chunk);
      const { when, meanwhile } = cut;
      cut = undefined;
      database.unpipe(client);
      if (when === 'held') client.off('close', hangUp);
      if (when === 'after') await new Promise((landed) => database.once('data', landed).resume().write(chunk));
      await meanwhile?.();
      client.destroy();
    });
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  url.host = `127.0.0.1:${(server.address() as AddressInfo).port}`;

  const proxy = {
    url: url.href,
    /** `reset` breaks the next connection that speaks, `refuse` all new ones, and `silent` swallows everything. */
    mode: 'open' as 'open' | 'reset' | 'refuse' | 'silent',
    /** What clients sent, one item for each round trip. */
    sent: [] as string[],
    /** `meanwhile` runs before the client learns of the cut. */
    cutAtCommit(when: Cut, meanwhile?: () => Promise<void>) {
      cut = { when, meanwhile };
    },
    cutAll() {
      for (const socket of sockets) socket.destroy();
    },
    async stop() {
      proxy.cutAll();
      await new Promise((resolve) => server.close(resolve));
    },
  };
  return proxy;
}
