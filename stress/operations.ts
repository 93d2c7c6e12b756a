export const USERS = ['ada', 'bob'];
export const SESSIONS = ['one', 'two'];

export interface Operation {
  kind: 'append' | 'set' | 'context' | 'compact';
  /** Unique. It is the key and the text of an append, and the key of a state change. */
  name: string;
  user: string;
  session: string;
  /** Where an append goes: to `session`, or to all the user's sessions. */
  appendTo: string[];
  scope: 'session' | 'user' | 'app';
}

/** An operation that was sent, and what its sender was told. */
export interface Attempt extends Operation {
  acknowledged?: boolean;
  /** By session. */
  heads?: Record<string, number>;
}

export type Random = () => number;

/** Numbers from 0 to 1 by a linear congruential generator: the same for the same seed. */
export function seeded(seed: number): Random {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

export function pick<T>(random: Random, choices: readonly T[]): T {
  return choices[Math.floor(random() * choices.length)] as T;
}

const KINDS = [...Array(6).fill('append'), 'set', 'set', 'context', 'compact'] as Operation['kind'][];

export function nextOperation(random: Random, name: string): Operation {
  const session = pick(random, SESSIONS);
  return {
    name,
    kind: pick(random, KINDS),
    user: pick(random, USERS),
    session,
    appendTo: pick(random, [[session], SESSIONS]),
    scope: pick(random, ['session', 'user', 'app'] as const),
  };
}
