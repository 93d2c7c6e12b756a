import { keepAccess } from './access/index.js';
import type { Keep, User } from './api/handles.js';
import { keepArchive } from './archive/index.js';
import { handlers } from './handlers.js';
import { keepIdentity } from './identity/index.js';
import { listUsers } from './identity/users.js';
import { jobMethods } from './jobs/methods.js';
import { keepLifecycle } from './lifecycle/index.js';
import { appListOptions, listAppSessions } from './log/session-info.js';
import type { AppRef } from './runtime.js';
import { appState } from './state/shared-state.js';
import { keepStats } from './stats/index.js';
import { userHandle } from './user.js';
import { id } from './values/check.js';

export function keepHandle(ref: AppRef, close: () => Promise<void>): Keep {
  const { runtime } = ref;
  const user = (name: string): User => userHandle({ ...ref, user: id(name, 'the user id') });
  runtime.apps.add(ref.app);
  return {
    app: (name) => keepHandle({ runtime, app: id(name, 'the app id') }, close),
    user,
    async users(options) {
      const checked = appListOptions(options, 'options');
      return runtime.db.read(() => listUsers(ref, checked));
    },
    async sessions(options) {
      const checked = appListOptions(options, 'options');
      return runtime.db.read(() => listAppSessions(ref, checked));
    },
    state: appState(ref),
    ...jobMethods(ref, handlers),
    ...keepIdentity(ref, user),
    ...keepLifecycle(ref),
    ...keepArchive(ref),
    ...keepAccess(ref),
    ...keepStats(ref),
    close,
    [Symbol.asyncDispose]: close,
  };
}
