import { epochShape, promptShape, summaryShape } from './compaction.js';
import { eventShape, stateShape, writeKeyShape } from './log.js';
import type { Shape } from './shape.js';
import { userStateShape } from './user.js';

/** The records that follow a session's own, and name it in `session`. */
export const sessionShapes: Shape[] = [eventShape, stateShape, summaryShape, epochShape, promptShape, writeKeyShape];

export const userShapes: Shape[] = [userStateShape];
