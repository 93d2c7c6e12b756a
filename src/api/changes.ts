export type UserChanges = object;
