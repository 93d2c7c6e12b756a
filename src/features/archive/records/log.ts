import { id, integer, oneOf, text } from '../../../base/check.js';
import { decoding } from '../../../base/codec.js';
import { invalid } from '../../../base/errors.js';
import { LIMITS } from '../../../base/limits.js';
import type { Steps } from '../../../base/pace.js';
import type { MessageFormat } from '../../../formats/format.js';
import { FORMATS } from '../../../formats/index.js';
import { branch, pathOf, TRUNK } from '../../../storage/branch.js';
import { Pin } from '../../../storage/events.js';
import { budget, compactionOptions } from '../../../storage/policy.js';
import { recallFields } from '../../../storage/recalls.js';
import { measuring } from '../../log/entries.js';
import { usageOffset, usageScale } from './compaction.js';
import { coded, type Field, flag, plain, type Row, type Shape, time } from './shape.js';

const duration = integer(1, 2 ** 48);

export const sessionShape: Shape = {
  type: 'session',
  table: 'sessions',
  fields: {
    id: plain('name', id),
    format: plain('format', oneOf(...FORMATS)),
    formatAssumed: flag('format_assumed'),
    kind: plain('kind', oneOf('interactive', 'background')),
    title: coded('title', text(LIMITS.title), null),
    meta: coded('meta', undefined, null),
    pinned: flag('pinned'),
    archived: flag('archived'),
    budget: plain('budget', budget),
    compaction: coded('compaction', compactionOptions, null),
    recall: coded('recall', recallFields, null),
    idleTimeout: plain('idle_timeout', duration, null),
    warnBefore: plain('warn_before', duration, null),
    createdAt: plain('created_at', time),
    updatedAt: plain('updated_at', time),
    endedAt: plain('ended_at', time, null),
    head: plain('head', integer(0, 2 ** 48)),
    stateVersion: plain('state_version', integer()),
    epoch: plain('epoch', integer(0, 2 ** 48)),
    extractedThrough: plain('extracted_through', integer()),
    usageScale: plain('usage_scale', usageScale, 1),
    usageOffset: plain('usage_offset', usageOffset, 0),
    countedTokens: plain('counted_tokens', integer(), 0),
    countedEpoch: plain('counted_epoch', integer(), 0),
    countedThrough: plain('counted_through', integer(), 0),
  },
};

const pinValue = oneOf<boolean | 'leading'>(true, false, 'leading');
const pin: Field = {
  column: 'pin',
  absent: Pin.none,
  show: (stored) => (stored === Pin.leading ? 'leading' : true),
  store: (value, path) => (pinValue(value, path) === 'leading' ? Pin.leading : Number(value)),
};

export const eventShape: Shape = {
  type: 'event',
  table: 'events',
  fields: {
    seq: plain('seq', integer(1)),
    // 0 stands for `seq`.
    writtenAt: plain('written_at', integer(1), 0),
    hiddenAt: plain('hidden_at', integer(1), 0),
    at: plain('at', time),
    id: plain('id', id, null),
    author: plain('author', id, null),
    branch: { column: 'branch', absent: TRUNK, show: (stored) => pathOf(String(stored)), store: branch },
    pin,
    epoch: plain('epoch', integer(), null),
    erased: flag('erased'),
    message: coded('message', undefined, null),
    meta: coded('meta', undefined, null),
  },
};

/** Validates an event by the same rules as `write`, and adds the columns that are computed from it. */
export function* completeEvent(format: MessageFormat, row: Row, path: string): Steps<Row> {
  const stored = row.message === null ? null : String(row.message);
  if (stored !== null) {
    const message = yield* decoding(stored);
    format.validate(message, `${path}.message`);
    if (row.pin === Pin.leading && format.outline(message).role !== 'system') {
      throw invalid(`${path}.pin`, 'can be "leading" only on a system message');
    }
  } else if (row.meta === null && !row.erased) throw invalid(path, 'must have a message, meta or both');
  else if (row.pin !== Pin.none) throw invalid(`${path}.pin`, 'needs a message to pin');
  return { ...row, written_at: row.written_at || (row.seq ?? null), ...(yield* measuring(format, stored)) };
}

export const stateFields = { key: coded('key', text(LIMITS.id)), value: coded('value') };

export const stateShape: Shape = {
  type: 'state',
  table: 'session_state',
  fields: { ...stateFields, seq: plain('seq', integer(1)), replacedAt: plain('replaced_at', integer(1), 0) },
};

export const taskShape: Shape = {
  type: 'task',
  table: 'tasks',
  fields: {
    id: plain('name', id),
    step: coded('step', text(LIMITS.title)),
    data: coded('data', undefined, null),
    updatedAt: plain('updated_at', time),
    timeout: plain('timeout', duration),
  },
};

export const writeKeyShape: Shape = {
  type: 'write-key',
  table: 'write_keys',
  fields: {
    key: plain('key', id),
    // Empty once an event that it covered has been erased.
    hash: plain('hash', id, ''),
    head: plain('head', integer()),
    first: plain('first', integer(), 0),
    status: plain('status', integer(0, 2), 0),
  },
};
