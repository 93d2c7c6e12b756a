import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { id, integer, options, timeout } from '../../base/check.js';
import { messageOf, TurnkeepError } from '../../base/errors.js';
import { answerUnparsed, MAX_HEADER_BYTES } from './unparsed.js';

export interface ListenOptions {
  /** 127.0.0.1 by default. */
  host?: string | undefined;
  /** 7878 for the service and 7879 for the proxy by default; 0 takes any free one. */
  port?: number | undefined;
  /** How long `close()` waits for requests in flight before it cuts them off. 30 s by default. */
  grace?: number | undefined;
}

export interface Server {
  url: string;
  /** Stops listening, ends the change streams and finishes the requests in flight. The store stays open. */
  close(): Promise<void>;
}

const HTTP_OPTIONS = {
  maxHeaderSize: MAX_HEADER_BYTES,
  headersTimeout: 20_000,
  requestTimeout: 120_000,
  // Longer than the usual 60 s of load balancers, so that the balancer closes an idle connection first.
  keepAliveTimeout: 65_000,
};

const listenOptions = options({ host: id, port: integer(0, 65_535), grace: timeout });

/** Listens on a port. `onClose` is called as a shutdown begins. */
export async function listen(
  listener: RequestListener,
  defaultPort: number,
  given: unknown,
  onClose?: () => unknown,
): Promise<Server> {
  const { host = '127.0.0.1', port = defaultPort, grace = 30_000 } = listenOptions(given, 'options');
  const server = createServer(HTTP_OPTIONS, listener).listen({ host, port, backlog: 4096 });
  answerUnparsed(server);
  await once(server, 'listening').catch((cause) => {
    const message = `Cannot listen on ${host}, port ${port}: ${messageOf(cause)}`;
    throw new TurnkeepError('UNAVAILABLE', message, undefined, { cause });
  });

  async function shutDown(): Promise<void> {
    const closed = once(server.close(), 'close');
    onClose?.();
    const cutOff = setTimeout(() => server.closeAllConnections(), grace);
    // A response that began before shutdown leaves its connection open, so idle ones are closed repeatedly.
    const sweep = setInterval(() => server.closeIdleConnections(), 10);
    await closed;
    clearTimeout(cutOff);
    clearInterval(sweep);
  }

  const bound = server.address() as AddressInfo;
  let closing: Promise<void> | undefined;
  return {
    url: `http://${bound.family === 'IPv6' ? `[${bound.address}]` : bound.address}:${bound.port}`,
    close: () => (closing ??= shutDown()),
  };
}
