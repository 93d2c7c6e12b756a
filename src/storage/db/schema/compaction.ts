import { ofSession } from './log.js';
import type { Table } from './table.js';

/** Each covers everything that its view holds up to `through`. */
export const summaries: Table = {
  name: 'summaries',
  columns: {
    ...ofSession,
    view: 'text not null',
    through: 'int not null',
    // 0 while the digest stands in for work that is still owed.
    final: 'int not null',
    // 0 while it is only prepared; then 1 + the head at which it was activated.
    activated: 'int not null default 0',
    // The prose of a summariser, or of the caller if `given`, and the last event that it covers.
    text: 'text',
    text_through: 'int not null',
    given: 'int not null',
    // What `window()` gives until an epoch shows the summary, kept because it is slow to render.
    rendered: 'text',
    digest: 'text not null',
    meta: 'text',
  },
  key: ['owner', 'session', 'view', 'through'],
  // With these, a rewind finds the summaries that it outdates without reading the earlier ones.
  indexes: [
    { name: 'through', on: ['owner', 'session', 'through'] },
    { name: 'text_through', on: ['owner', 'session', 'text_through'] },
  ],
};

const epochs: Table = {
  name: 'epochs',
  columns: {
    ...ofSession,
    // 0 for a view's current epoch; then the first number at which it no longer applied.
    ended_at: 'int not null default 0',
    view: 'text not null',
    number: 'int not null',
    began_at: 'int not null',
    through: 'int not null',
    degraded: 'int not null',
    prompt: 'text not null',
    layout: 'text not null',
    // The rendered opening.
    profile: 'text',
    tasks: 'text',
    summary: 'text',
    // A fingerprint of the last context, kept only if a later result could change what it showed.
    shown: 'text',
    // What each request recalled, as JSON that holds references and no text. Null while recall is off.
    recalled: 'text',
    // The number of the user's feed at which the profile was read. -1 if that is not known, as after a restore.
    profile_read_at: 'int not null default -1',
    // The hash of the caller's tools in `prompts`, if there were any.
    tools: 'text',
    // The budget and options that its contexts were made under, as JSON. Null if version 1 made them all.
    conditions: 'text',
    // What has changed since it ended that its contexts may have shown: an 'event', the 'opening' or sessions' 'names'.
    altered: 'text',
  },
  key: ['owner', 'session', 'ended_at', 'view', 'number'],
  indexes: [{ name: 'number', on: ['owner', 'session', 'number'] }],
  uncompressed: ['summary'],
};

/** The caller's system prompts and tools, each stored once, so that a past context can be shown whole. */
const prompts: Table = {
  name: 'prompts',
  columns: {
    ...ofSession,
    hash: 'text not null',
    // A row has one of these two whole, or else the hash of a whole one and the edits that make this one from it.
    system: 'text',
    tools: 'text',
    base: 'text',
    edits: 'text',
  },
  key: ['owner', 'session', 'hash'],
};

/** Each change that reported usage made to a session's correction. It applies after `head`. */
const corrections: Table = {
  name: 'corrections',
  columns: { ...ofSession, head: 'int not null', usage_scale: 'real not null', usage_offset: 'int not null' },
  key: ['owner', 'session', 'head'],
  narrow: true,
};

/** The `pin` that the event's row of `written_at` had in every epoch up to `epoch`. Unpinning changes the row in place. */
const unpins: Table = {
  name: 'unpins',
  columns: {
    ...ofSession,
    written_at: 'int not null',
    seq: 'int not null',
    pin: 'int not null',
    epoch: 'int not null',
  },
  key: ['owner', 'session', 'written_at'],
  narrow: true,
};

export const compactionTables = [summaries, epochs, prompts, corrections, unpins];
