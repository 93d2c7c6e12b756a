import type { Problem, Verification } from '../../../api/archive.js';
import { boolean, options } from '../../../base/check.js';
import { all, nothing, one, only, type Query, sql } from '../../../storage/db/query.js';
import { mayTakeLongOver } from '../../../storage/events.js';
import type { AppRef, SessionKey } from '../../../storage/runtime.js';
import { inSession, isSession, type SessionRow } from '../../../storage/sessions.js';
import { sessionShape } from '../records/log.js';
import type { Row } from '../records/shape.js';
import { pages } from '../rows.js';
import { contentFaults, unreadable } from './content.js';
import { erasureFaults, owedRewrite } from './erasure.js';
import { clockFaults, ownershipFaults } from './ownership.js';
import { structuralFaults } from './structure.js';

const MAX_PROBLEMS = 1000;
const verifyOptions = options({ everyApp: boolean });

type Listed = SessionKey & { app: string | null; user: string | null };

function sessionsAfter(app: string | undefined, last: number): Query<Listed[]> {
  return all<Listed>`
    select s.owner, s.id, a.name as app, u.name as "user"
    from sessions s left join apps a on a.id = s.app left join users u on u.id = s.owner
    where s.id > ${last} ${app === undefined ? nothing : sql`and s.app = (select id from apps where name = ${app})`}
    order by s.id limit 200`;
}

/** Checks a session's structure in one snapshot, so that concurrent writes cannot cause a false alarm. */
function* inspect(key: SessionKey) {
  const session = yield* one<SessionRow & Row>`select * from sessions where ${isSession(key)}`;
  if (!session) return undefined;
  yield* mayTakeLongOver(session, session.head);
  const { events } = yield* only<{ events: number }>`select count(*) as events from events where ${inSession(key)}`;
  return { session, events, faults: [...(yield* structuralFaults(session)), ...(yield* erasureFaults(session))] };
}

export async function verify(ref: AppRef, given: unknown): Promise<Verification> {
  const { db } = ref.runtime;
  const { everyApp } = verifyOptions(given, 'options');
  const result: Verification = { sessions: 0, events: 0, problems: [] };
  function report(problem: Problem): void {
    if (result.problems.length < MAX_PROBLEMS) result.problems.push(problem);
  }

  async function check({ app, user, ...key }: Listed): Promise<void> {
    const inspected = await db.read(() => inspect(key));
    if (!inspected) return;
    const { session, events, faults } = inspected;
    const place = { ...(everyApp && app !== null && { app }), ...(user !== null && { user }), session: session.name };
    result.sessions++;
    result.events += events;
    for (const fault of faults) report({ ...fault, ...place });
    const fault = await unreadable(sessionShape, session, 'the session');
    if (fault) return report({ ...fault, ...place });
    for await (const fault of contentFaults(db, session)) report({ ...fault, ...place });
  }

  for (const message of await db.check()) report({ guarantee: 'Durability', message });
  // A file that fails its own check may fail any read.
  if (result.problems.length > 0) return result;
  for await (const fault of owedRewrite(db)) report(fault);
  for (const fault of await ownershipFaults(db)) report(fault);
  for (const fault of await db.read(clockFaults)) report(fault);
  const app = everyApp ? undefined : ref.app;
  for await (const session of pages<Listed>(db, (last) => sessionsAfter(app, last?.id ?? 0))) await check(session);
  return result;
}
