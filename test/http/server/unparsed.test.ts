import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { serve } from '../../../src/http/server/index.js';
import { openKeep } from '../../support/keep.js';

async function start() {
  const server = await serve(await openKeep(), { port: 0 });
  onTestFinished(() => server.close());
  return server.url;
}

test.each([70_000, 1_000_000])(
  'a URL of %i characters is refused with its cause, on a used connection',
  async (length) => {
    const url = await start();
    await (await fetch(`${url}/healthz`)).text();
    const response = await fetch(`${url}/healthz?${'a'.repeat(length)}`);
    expect([response.status, response.headers.get('Content-Type')]).toEqual([431, 'application/problem+json']);
    expect(await response.json()).toMatchObject({
      code: 'LIMIT_EXCEEDED',
      detail: expect.stringMatching(/65,536 bytes/),
    });
    expect((await fetch(`${url}/healthz`)).status).toBe(200);
  },
);

test('what is not HTTP is told so', async () => {
  const socket = connect(new URL(await start()).port, '127.0.0.1');
  socket.write('Hello there\r\n\r\n');
  expect(await text(socket)).toMatch(/^HTTP\/1.1 400 .*"The request is not valid HTTP"/s);
});
