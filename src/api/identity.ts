export type KeepIdentity<_User> = object;
export type UserIdentity = object;
export type IdentityOptions = object;
