import type { User } from './api/handles.js';
import { userArchive } from './archive/index.js';
import { userChanges } from './changes/index.js';
import { userIdentity } from './identity/index.js';
import { userLifecycle } from './lifecycle/index.js';
import { openSession } from './log/open-session.js';
import { listUserSessions, userListOptions } from './log/session-info.js';
import { userMemory } from './memory/index.js';
import type { UserRef } from './runtime.js';
import { userSearch } from './search/index.js';
import { sessionHandle } from './session.js';
import { userState } from './state/shared-state.js';

export function userHandle(ref: UserRef): User {
  return {
    id: ref.user,
    session: async (id, options) => sessionHandle(await openSession(ref, id, options), id),
    async sessions(options) {
      const checked = userListOptions(options, 'options');
      return ref.runtime.db.read(() => listUserSessions(ref, checked));
    },
    state: userState(ref),
    ...userMemory(ref),
    ...userSearch(ref),
    ...userIdentity(ref),
    ...userLifecycle(ref),
    ...userChanges(ref),
    ...userArchive(ref),
  };
}
