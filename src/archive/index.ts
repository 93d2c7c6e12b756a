import type { KeepArchive, SessionArchive, UserArchive } from '../api/archive.js';
import type { AppRef, SessionRef, UserRef } from '../runtime.js';
import { exportSession, exportUser } from './export.js';
import { restore } from './restore.js';
import { verify } from './verify/index.js';

export const keepArchive = (ref: AppRef): KeepArchive => ({ verify: (options) => verify(ref, options) });

export const userArchive = (ref: UserRef): UserArchive => ({
  export: () => exportUser(ref),
  restore: async (records, options) => ({ sessions: await restore(ref, records, options) }),
});

export const sessionArchive = (ref: SessionRef): SessionArchive => ({ export: () => exportSession(ref) });
