import type { KeepIdentity, MergeScorer, UserIdentity } from '../../api/identity.js';
import { boolean, callable, integer, nullable, options } from '../../base/check.js';
import { pageOptions } from '../../base/page.js';
import type { Query } from '../../storage/db/query.js';
import type { JobHandler } from '../../storage/jobs/queue.js';
import type { AppRef, UserRef } from '../../storage/runtime.js';
import { listAccounts } from './accounts.js';
import { signedIn } from './actor.js';
import { listAudit } from './audit.js';
import { collisionsOptions, listCollisions } from './collisions.js';
import { holderOf, listCredentials, unlink } from './credentials/linked.js';
import { confirmLink, requestLink } from './credentials/links.js';
import { normalise } from './credentials/normalise.js';
import { claimGuest } from './guests/claim.js';
import { createGuest, resumeGuest } from './guests/enter.js';
import { guestExpiryJob } from './guests/expiry.js';
import { previewGuest } from './guests/preview.js';
import { checkEvidence, listEvidence, recordEvidence } from './merges/evidence.js';
import { mergeMethods } from './merges/methods.js';
import { tokenHash } from './tokens.js';

export const identityJobs: JobHandler[] = [guestExpiryJob];

const lifetime = integer(1, 2 ** 48);

/** The checks of `IdentityOptions`. */
export const identityFields = {
  mergeScorer: callable<MergeScorer>(),
  linkLifetime: lifetime,
  guestLifetime: nullable(lifetime),
};

const claimOptions = options({ keep: boolean });

export function keepIdentity<User>(ref: AppRef, user: (id: string) => User): KeepIdentity<User> {
  const { db } = ref.runtime;
  return {
    async guest(token) {
      if (token !== undefined) return { user: user(await resumeGuest(ref, tokenHash(token, 'the token'))), token };
      const created = await db.write(() => createGuest(ref));
      return { user: user(created.name), token: created.token };
    },
    identities: {
      async resolve(given) {
        const credential = await normalise(given);
        const holder = await db.read(() => holderOf(ref, credential));
        return holder === undefined ? undefined : user(holder);
      },
      async confirm(token, by) {
        const [hash, name] = [tokenHash(token, 'the token'), signedIn(by, 'by')];
        await db.write(() => confirmLink({ ...ref, user: name }, hash));
      },
    },
    merges: mergeMethods(ref),
  };
}

export function userIdentity(ref: UserRef): UserIdentity {
  const { db } = ref.runtime;
  const paged =
    <T>(list: (ref: UserRef, page: ReturnType<typeof pageOptions>) => Query<T>) =>
    async (given: unknown): Promise<T> => {
      const page = pageOptions(given, 'options');
      return db.read(() => list(ref, page));
    };

  return {
    async link(given) {
      const credential = await normalise(given);
      return db.write(() => requestLink(ref, credential));
    },
    async unlink(given) {
      const credential = await normalise(given);
      await db.write(() => unlink(ref, credential));
    },
    async recordEvidence(given) {
      const evidence = checkEvidence(given, 'evidence');
      await db.write(() => recordEvidence(ref, evidence));
    },
    async previewGuest(token) {
      const hash = tokenHash(token, 'the token');
      return db.read(() => previewGuest(ref, hash));
    },
    async claimGuest(token, given) {
      const hash = tokenHash(token, 'the token');
      return claimGuest(ref, hash, boolean(claimOptions(given, 'options').keep, 'options.keep'));
    },
    accounts: paged(listAccounts),
    credentials: paged(listCredentials),
    evidence: paged(listEvidence),
    audit: paged(listAudit),
    async collisions(given) {
      const page = collisionsOptions(given, 'options');
      return db.read(() => listCollisions(ref, page));
    },
  };
}
