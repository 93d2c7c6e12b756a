import type { MemorySource, SessionMemory, UserMemory } from '../../api/memory.js';
import { boolean, type Check, id, integer, oneOf, options, text, timeout } from '../../base/check.js';
import { untilAborted, withDeadline } from '../../base/deadline.js';
import { invalid, TurnkeepError } from '../../base/errors.js';
import { pageOptions } from '../../base/page.js';
import { commitForUser, topicOf } from '../../storage/commit.js';
import { beginErasure, withRoom } from '../../storage/erasing.js';
import { silenceJobs } from '../../storage/jobs/lease.js';
import { findMemory, MAX_MEMORY_CHARACTERS } from '../../storage/memories.js';
import type { SessionRef, UserRef } from '../../storage/runtime.js';
import { readSession } from '../../storage/sessions.js';
import { findUser, inGroup, lockUser } from '../../storage/users.js';
import { extractSkipped, extractThrough } from './extract.js';
import { forget } from './forget.js';
import { listHistory, listMemories, listOptions } from './lists.js';
import { lockProfiles } from './profile.js';
import { correct, remember } from './remember.js';
import { listSkips } from './skips.js';

const EXTRACT_TIMEOUT = 10 * 60_000;

const memoryText: Check<string> = (value, path) => {
  const checked = text(MAX_MEMORY_CHARACTERS)(value, path);
  if (checked.trim() === '') throw invalid(path, 'must not be blank');
  return checked;
};

const sourceFields = options({ session: id, seq: integer(1) });
const source: Check<MemorySource> = (value, path) => {
  const { session, seq } = sourceFields(value, path);
  return { session: id(session, `${path}.session`), seq: integer(1)(seq, `${path}.seq`) };
};

const rememberOptions = options({ key: id, source, pin: boolean });
const extractOptions = options({ reason: oneOf('requested', 'disabled', 'background', 'failed'), timeout });

export function userMemory(ref: UserRef): UserMemory {
  const { runtime } = ref;
  const { db } = runtime;
  return {
    async memories(given) {
      const checked = listOptions(given, 'options');
      return db.read(() => listMemories(ref, checked));
    },
    async memoryHistory(memoryId, given) {
      const [checked, paging] = [id(memoryId, 'the memory id'), pageOptions(given, 'options')];
      return db.read(() => listHistory(ref, checked, paging));
    },
    async remember(words, given) {
      const checked = memoryText(words, 'the text');
      const { key = null, ...rest } = rememberOptions(given, 'options');
      const { root, memory } = await db.write(() => remember(ref, { text: checked, key }, rest));
      db.notify(topicOf(root));
      return memory;
    },
    async correct(memoryId, words) {
      const [target, checked] = [id(memoryId, 'the memory id'), memoryText(words, 'the text')];
      return commitForUser(ref, function* ({ app, root }) {
        return yield* correct(runtime, app, yield* findMemory(root, target), checked);
      });
    },
    async forget(memoryId) {
      const target = id(memoryId, 'the memory id');
      function* erase() {
        yield* beginErasure(db);
        // Sessions are locked before their user.
        yield* lockProfiles((yield* findUser(ref))?.root ?? 0);
        const { root } = yield* lockUser(ref);
        yield* forget(runtime, root, yield* findMemory(root, target));
        return root;
      }
      const root = await withRoom(db, () => db.write(erase));
      db.notify(topicOf(root));
      // Until the commit, a job could still begin and read the memory.
      await db.write(() => silenceJobs(inGroup(root)));
      await db.scrub();
    },
  };
}

export function sessionMemory(ref: SessionRef): SessionMemory {
  const { runtime } = ref;
  return {
    async skipped(given) {
      const paging = pageOptions(given, 'options');
      return runtime.db.read(() => listSkips(ref, paging));
    },
    async extract(given) {
      const { reason, timeout = EXTRACT_TIMEOUT } = extractOptions(given, 'options');
      const { kind, extracts, head } = await runtime.db.read(() => readSession(ref));
      if (kind === 'background') throw new TurnkeepError('CONFLICT', 'A background session feeds no memories');
      if (!extracts || !runtime.extractor) {
        throw new TurnkeepError('UNAVAILABLE', 'Extraction needs a store that was opened with a model or an extractor');
      }
      const work = async (signal: AbortSignal): Promise<void> => {
        await extractThrough(ref, head, signal);
        await extractSkipped(ref, { through: head, reason }, signal);
      };
      await withDeadline(timeout, (deadline) => untilAborted([deadline, runtime.closing], work));
    },
  };
}
