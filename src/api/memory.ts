export interface Fact {
  text: string;
  /** There is one current memory per key. */
  key?: string;
  /** The `seq` of each event that states it. */
  sources: number[];
  /** The ids of known memories that it makes untrue. */
  retracts?: string[];
}

export interface Memory {
  id: string;
  text: string;
  key?: string;
  sources: { session: string; seq: number }[];
}

export type UserMemory = object;
export type SessionMemory = object;
