import { sqlite } from '../../test/support/databases.js';
import { replayOn } from './replay.js';

replayOn(sqlite);
