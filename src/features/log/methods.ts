import type { State } from '../../api/common.js';
import type { SessionLog } from '../../api/log.js';
import { integer, options } from '../../base/check.js';
import { TurnkeepError } from '../../base/errors.js';
import { formatOf } from '../../formats/index.js';
import { commit, recordChange } from '../../storage/commit.js';
import { one, type Query, run } from '../../storage/db/query.js';
import { endEpochs } from '../../storage/epochs.js';
import { Pin } from '../../storage/events.js';
import type { SessionRef } from '../../storage/runtime.js';
import { inSession, lockSession, readSession } from '../../storage/sessions.js';
import { checkSet } from '../state/changes.js';
import { readSessionState } from '../state/session-state.js';
import { encodeEntries, encodeMessages, entryFields } from './entries.js';
import { eventsOptions, listEvents } from './read.js';
import { readInfo } from './session-info.js';
import { switchVersion } from './switch-version.js';
import { sync } from './sync.js';
import { updateSession } from './update.js';
import { listVersions, versionsOptions } from './versions.js';
import { write, writeFields, writeOptions } from './write.js';

const appendOptions = options({ ...writeFields, ...entryFields });
const rewindOptions = options({ expectedHead: integer() });

function* unpin(ref: SessionRef, seq: number): Query<void> {
  const session = yield* lockSession(ref);
  const event = yield* one<{ pin: number; written_at: number }>`
    select pin, written_at from events where ${inSession(ref)} and hidden_at = 0 and seq = ${seq}`;
  if (!event) throw new TurnkeepError('NOT_FOUND', `The session has no live event ${seq}`);
  if (event.pin === Pin.none) return;
  yield* run`
    insert into unpins (owner, session, written_at, seq, pin, epoch)
    values (${ref.owner}, ${ref.id}, ${event.written_at}, ${seq}, ${event.pin}, ${session.epoch}) on conflict do nothing`;
  yield* run`update events set pin = ${Pin.none} where ${inSession(ref)} and hidden_at = 0 and seq = ${seq}`;
  yield* endEpochs(session, session.head + 1);
  yield* recordChange(ref.runtime, ref.owner, { type: 'session', session: ref.id, data: { action: 'updated' } });
}

function sessionState(ref: SessionRef): State {
  const read: State['read'] = () =>
    ref.runtime.db.read(function* () {
      const { state_version: version } = yield* readSession(ref);
      return { values: yield* readSessionState(ref), version };
    });
  return {
    read,
    get: async () => (await read()).values,
    async set(values, given) {
      const { changes, expectedVersion } = checkSet(values, given);
      await write(ref, [], { state: { session: changes }, stateVersion: expectedVersion });
    },
  };
}

export function logMethods<M>(ref: SessionRef): SessionLog<M> {
  const { db } = ref.runtime;
  const format = formatOf(ref.format);
  return {
    write: async (entries, given) => write(ref, encodeEntries(format, entries), writeOptions(given, 'options')),
    async append(messages, given) {
      const { author, branch, at, pin, ...rest } = appendOptions(given, 'options');
      return write(ref, encodeMessages(format, messages, { author, branch, at, pin }), rest);
    },
    sync: (entries, given) => sync(ref, entries, given),
    events: async (given) => listEvents<M>(ref, eventsOptions(given, 'options')),
    info: () => db.read(() => readInfo(ref)),
    update: (changes) => updateSession(ref, changes),
    async rewind(seq, given) {
      await write(ref, [], { rewindTo: integer()(seq, 'seq'), ...rewindOptions(given, 'options') });
    },
    async versions(seq, given) {
      const [checked, page] = [integer(1)(seq, 'seq'), versionsOptions(given, 'options')];
      return db.read(() => listVersions<M>(ref, checked, page));
    },
    switchVersion: (seq, given) => switchVersion(ref, seq, given),
    async unpin(seq) {
      const checked = integer(1)(seq, 'seq');
      await commit(ref, () => unpin(ref, checked));
    },
    state: sessionState(ref),
  };
}
