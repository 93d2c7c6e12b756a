import type { Context } from 'hono';
import type { Keep } from '../../api/handles.js';
import { TurnkeepError } from '../../base/errors.js';
import { takeTurns } from '../../base/pace.js';
import { ENVELOPE, pack, packPlain } from '../protocol/envelope.js';
import { fromSegment } from '../protocol/segment.js';
import { authenticate, authorize, callerOf } from './admission.js';
import { readJson, readLines, type Upload, uploadOf } from './body.js';
import { assertCounts, readQuery, validate } from './input.js';
import type { Limiter } from './limiter.js';
import type { NodeBindings } from './listener.js';
import { loggable } from './log.js';
import type { Metrics } from './metrics.js';
import { dropNulls } from './nulls.js';
import type { Settings } from './options.js';
import { problemOf, problemResponse } from './problem.js';
import type { Call, Route } from './route.js';
import type { Reader, Streams } from './streams.js';

export interface Parts {
  keep: Keep;
  settings: Settings;
  limiter: Limiter;
  streams: Streams;
  metrics: Metrics;
  isClosing(): boolean;
}

/** The fields that are logged for a request. Paths and queries hold users' ids, so only the route's id is logged. */
export interface Trace {
  request: string;
  route: string;
  key?: string;
  app?: string;
  code?: string;
}

export type Env = { Bindings: Partial<NodeBindings>; Variables: { trace: Trace } };

/** The ids in a path. They are decoded here, because the router accepts malformed percent-encoding. */
function paramsOf(route: Route, pathname: string): Map<string, string> {
  const names = route.path.split('/').slice(1);
  const segments = pathname.split('/').slice(-names.length);
  return new Map(
    names.flatMap((name, index) => {
      const [, param] = /^\{(\w+)\}$/.exec(name) ?? [];
      return param ? [[param, fromSegment(segments[index] ?? '', `the ${param} in the path`)]] : [];
    }),
  );
}

async function readBody({ body: schema }: Route, request: Upload, limit: number): Promise<Record<string, unknown>> {
  if (!schema) return {};
  const body = await readJson(request, limit);
  assertCounts(schema, body);
  if (!request.headers.get('Prefer')?.includes('handling=strict')) dropNulls(schema, body);
  return validate(schema, body);
}

function respond(
  result: unknown,
  accept: string | undefined,
  headers: Record<string, string>,
  env: Env['Bindings'],
): Response {
  if (result instanceof Response) {
    for (const [name, value] of Object.entries(headers)) result.headers.set(name, value);
    return result;
  }
  if (result === undefined) return new Response(null, { status: 204, headers });
  const { type, text } = accept?.includes(ENVELOPE) ? pack(result) : packPlain(result);
  if (env.outgoing) env.text = text;
  return new Response(env.outgoing ? null : text, { headers: { ...headers, 'Content-Type': type } });
}

/** Authenticates a request, applies its limits, validates it against its route, and runs it. */
export async function dispatch(parts: Parts, route: Route, { req, env, var: { trace } }: Context<Env>) {
  const { keep, settings, limiter, streams, metrics } = parts;
  const report = (error: unknown): void => {
    if (problemOf(error).status >= 500) settings.logger.error({ ...trace, error: loggable(error) }, 'failure');
  };
  let release: (() => void) | undefined;
  let untouched = true;
  trace.route = route.id;
  try {
    if (parts.isClosing()) throw new TurnkeepError('CLOSED', 'The server is shutting down');
    const sender = { authorization: req.header('Authorization'), address: env.incoming?.socket.remoteAddress };
    const { secret, grant } = await authenticate(keep.access, limiter, sender);
    trace.key = grant.keyId;
    const caller = callerOf(grant);
    const limits = settings.limits[grant.user === undefined ? 'key' : 'token'];
    limiter.spend(caller, limits.requestsPerSecond);
    release = limiter.hold(caller, 'concurrency', limits);

    const url = new URL(req.url);
    const params = paramsOf(route, url.pathname);
    const app = authorize(route, grant, { app: req.header('Turnkeep-App'), user: params.get('user') });
    trace.app = app;
    const query = readQuery(route, url.searchParams);
    const upload = uploadOf(req.raw, env.incoming);
    const body = await readBody(route, upload, limits.bodyBytes);
    if (grant.user !== undefined && typeof route.token === 'function') route.token(body);

    const headers: Record<string, string> = {};
    const reader = (): Reader => ({
      secret,
      grant,
      signal: req.raw.signal,
      hangUp: env.outgoing && (() => env.outgoing?.destroy()),
      release: limiter.hold(caller, 'streams', limits),
      report,
    });
    const call: Call = {
      keep: keep.app(app),
      app,
      grant,
      metrics,
      param: (name) => params.get(name) ?? '',
      header: (name) => req.header(name),
      setHeader: (name, value) => Object.assign(headers, { [name]: value }),
      lines: () => readLines(upload, limits.bodyBytes),
      sendLines: (records) => streams.lines(reader(), records),
      sendTexts: (texts, type) => streams.document(reader(), texts, type),
      sendEvents: (open) => streams.events(reader(), open),
      now: settings.clock,
    };
    const run = await route.prepare(call, { query, body });
    untouched = false;
    const result = await run();
    await takeTurns();
    const response = respond(result, req.header('Accept'), headers, env);
    // Hono answers HEAD by throwing away the body of a GET, which would leave a stream open.
    if (req.method === 'HEAD') await response.body?.cancel();
    return response;
  } catch (error) {
    trace.code = problemOf(error).code;
    report(error);
    return problemResponse(error, untouched);
  } finally {
    release?.();
  }
}
