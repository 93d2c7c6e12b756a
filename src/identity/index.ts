import type { KeepIdentity, UserIdentity } from '../api/identity.js';
import type { JobHandler } from '../jobs/queue.js';
import type { AppRef, UserRef } from '../runtime.js';

export const identityJobs: JobHandler[] = [];

/** The checks of `IdentityOptions`. */
export const identityFields = {};

export const keepIdentity = <User>(_ref: AppRef, _user: (id: string) => User): KeepIdentity<User> => ({});
export const userIdentity = (_ref: UserRef): UserIdentity => ({});
