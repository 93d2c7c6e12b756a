import type { Session } from './api/handles.js';
import { sessionArchive } from './archive/index.js';
import { contextMethods } from './compaction/methods.js';
import type { Format, MessageOf } from './formats/index.js';
import { sessionLifecycle } from './lifecycle/index.js';
import { fork } from './log/fork.js';
import { logMethods } from './log/methods.js';
import { sessionMemory } from './memory/index.js';
import type { SessionRef } from './runtime.js';

export function sessionHandle<F extends Format>(ref: SessionRef, id: string): Session<F> {
  return {
    id,
    format: ref.format as F,
    instance: String(ref.id),
    fork: async (forkId, options) => sessionHandle(await fork(ref, forkId, options), forkId),
    ...logMethods<MessageOf<F>>(ref),
    ...contextMethods<F>(ref),
    ...sessionMemory(ref),
    ...sessionLifecycle(ref),
    ...sessionArchive(ref),
  };
}
