export type KeepArchive = object;
export type UserArchive = object;
export type SessionArchive = object;
