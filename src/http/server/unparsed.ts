// Answers the requests that Node refuses before any route sees them. Its own answers have no body, and so name no cause.
import type { Server, ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { PROBLEM_TYPE } from '../protocol/problem.js';
import { problemOf, Refusal } from './problem.js';

/** Three ids of the greatest length, percent-encoded, and a token that holds two. */
export const MAX_HEADER_BYTES = 64 * 1024;

/** How long the rest of a long URL is still read, in ms. Closing with unread data would reset the connection. */
const LINGER = 1000;

function refusalOf(code: string | undefined): Refusal {
  if (code === 'HPE_HEADER_OVERFLOW') {
    const message = `The URL and the headers have over ${MAX_HEADER_BYTES.toLocaleString('en-US')} bytes, which is the limit`;
    return new Refusal(431, { code: 'LIMIT_EXCEEDED', message });
  }
  return code === 'ERR_HTTP_REQUEST_TIMEOUT'
    ? new Refusal(408, { code: 'LIMIT_EXCEEDED', message: 'The request took too long to arrive' })
    : new Refusal(400, { code: 'INVALID_INPUT', message: 'The request is not valid HTTP' });
}

export function answerUnparsed(server: Server): void {
  const latest = new WeakMap<Duplex, ServerResponse>();
  server.on('request', ({ socket }, response) => latest.set(socket, response));
  server.on('clientError', ({ code }: NodeJS.ErrnoException, socket) => {
    // Node reports an overflow again for each further chunk.
    if (code === 'HPE_HEADER_OVERFLOW' && socket.writableEnded) return;
    const response = latest.get(socket);
    const isAnswering = response?.headersSent && !response.writableFinished;
    if (!socket.writable || isAnswering) return void socket.destroy();

    const problem = problemOf(refusalOf(code));
    const body = JSON.stringify(problem);
    const headers = `Content-Type: ${PROBLEM_TYPE}\r\nContent-Length: ${body.length}\r\nConnection: close`;
    socket.end(`HTTP/1.1 ${problem.status} ${problem.title}\r\n${headers}\r\n\r\n${body}`);
    if (problem.status === 431) setTimeout(() => socket.destroy(), LINGER).unref();
    else socket.destroy();
  });
}
