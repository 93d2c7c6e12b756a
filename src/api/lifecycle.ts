export type KeepLifecycle = object;
export type UserLifecycle = object;
export type SessionLifecycle = object;
