import type { KeepArchive, SessionArchive, UserArchive } from '../api/archive.js';
import type { AppRef, SessionRef, UserRef } from '../runtime.js';

export const keepArchive = (_ref: AppRef): KeepArchive => ({});
export const userArchive = (_ref: UserRef): UserArchive => ({});
export const sessionArchive = (_ref: SessionRef): SessionArchive => ({});
