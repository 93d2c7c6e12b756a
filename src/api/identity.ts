import type { Page, PageOptions } from './common.js';

/** A way to recognise a user. `kind` is `email`, `phone`, or a provider's name with its subject as the `value`. */
export interface Credential {
  kind: string;
  value: string;
  /** For a phone number written without `+`: its country, such as `GB`. */
  country?: string;
}

export interface LinkedCredential {
  kind: string;
  /** Normalised. */
  value: string;
  /** Who linked it: in a merged user, the one who keeps it if the merge is undone. */
  user: string;
  linkedAt: number;
}

export interface PendingLink {
  /** Single-use. Only its hash is stored. */
  token: string;
  /** Normalised: deliver the token to this. */
  credential: Credential;
  expiresAt: number;
}

/** Something seen of a user. `kind` is `device`, `network`, or a trait such as `country` or `timezone`. */
export interface Evidence {
  kind: string;
  value: string;
}

export interface RecordedEvidence extends Evidence {
  count: number;
  firstAt: number;
  lastAt: number;
}

/** What a scorer knows of one side of a merge. */
export interface MergeParty {
  user: string;
  /** `others` counts the registered users outside this merge who show the same, up to 10. */
  evidence: (RecordedEvidence & { others: number })[];
  credentials: Credential[];
  /** How many of the user's recent events fall in each hour of the day, UTC. */
  hours: number[];
}

export interface Assessment {
  /** From 0 to 1. Under 0.7 a person decides. */
  score: number;
  /** For the person who decides. One `conflict` sends the merge to review, whatever the score. */
  findings: { text: string; conflict?: boolean }[];
}

export type MergeScorer = (input: {
  from: MergeParty;
  into: MergeParty;
  signal: AbortSignal;
}) => Assessment | Promise<Assessment>;

/** `pending` waits for the users' confirmations, and `review` for a person's decision. */
export type MergeStatus = 'pending' | 'review' | 'merged' | 'rejected' | 'expired' | 'undone';

/** Who decided, and why. Both go into the audit trail. */
export interface Decision {
  by?: string;
  note?: string;
}

export interface Merge {
  id: string;
  from: string;
  /** The survivor. */
  into: string;
  status: MergeStatus;
  confirmedBy: string[];
  /** Made when the second user confirms. */
  assessment?: Assessment;
  /** The latest approval, rejection or undo. */
  decision?: Decision;
  /** While merged: the sessions of `from` whose ids collided, each with its alias. */
  renamed: Record<string, string>;
  createdAt: number;
  updatedAt: number;
  /** While pending: when the time to confirm runs out. */
  expiresAt?: number;
}

export interface Merges {
  /** Asks to merge two registered users. Asking again returns the open request. */
  request(users: { from: string; into: string }): Promise<Merge>;
  /** The signed-in user agrees. The second confirmation merges the two, or queues the request for review. */
  confirm(id: string, by: { user: string }): Promise<Merge>;
  /** The signed-in user refuses, or withdraws before the merge is made. */
  decline(id: string, by: { user: string }): Promise<Merge>;
  get(id: string): Promise<Merge>;
  /** Newest first. The review queue is `{ status: 'review' }`. */
  list(options?: PageOptions & { status?: MergeStatus; user?: string }): Promise<Page<Merge>>;
  /** Makes a merge that is in review. It never stands in for a user's confirmation. */
  approve(id: string, decision?: Decision): Promise<Merge>;
  reject(id: string, decision?: Decision): Promise<Merge>;
  /** Parts the two users. Each takes what was theirs; what was made while they were one stays with the survivor. */
  undo(id: string, decision?: Decision): Promise<Merge>;
}

export type AuditAction =
  | 'link_requested'
  | 'linked'
  | 'unlinked'
  | 'merge_requested'
  | 'merge_confirmed'
  | 'merge_declined'
  | 'merge_queued'
  | 'merge_rejected'
  | 'merged'
  | 'merge_undone'
  | 'guest_created'
  | 'guest_claimed'
  | 'guest_discarded';

export interface AuditEntry extends Decision {
  action: AuditAction;
  at: number;
  user: string;
  /** The other user of a merge, or the guest of a claim. Like `merge`, it is absent once that user is erased. */
  other?: string;
  merge?: string;
  credential?: Credential;
}

/** What an application needs to ask "keep these?". Each list holds up to 20 of its `count`. */
export interface GuestPreview {
  guest: string;
  createdAt: number;
  /** When the guest is erased if nothing more happens. */
  expiresAt?: number;
  /** `collides`: the account has the same id or key, and its own wins. */
  sessions: { count: number; items: { id: string; title?: string; updatedAt: number; collides: boolean }[] };
  memories: { count: number; items: { text: string; key?: string; collides: boolean }[] };
  state: { count: number; items: { key: string; value: unknown; collides: boolean }[] };
  tasks: { count: number; items: { id: string; session: string; step: string }[] };
}

/** One of the ids that make up a user, with what it owns. An undone merge gives exactly this back to it. */
export interface Account {
  id: string;
  guest: boolean;
  createdAt: number;
  /** The account that it was merged into or claimed by. Absent on the survivor. */
  joined?: string;
  /** `items` holds the five oldest. */
  sessions: { count: number; items: { id: string; title?: string }[] };
  /** These are counts. They include the memories and keys that another account's hide. */
  memories: number;
  stateKeys: number;
  credentials: number;
}

/** A state value or a memory that a claim or a merge brought, and that another hides. `key` is empty for a memory without one. */
export type Collision = { key: string; from: string } & (
  | { kind: 'state'; value: unknown }
  | { kind: 'memory'; text: string }
);

export interface KeepIdentity<User> {
  /**
   * A new guest, or the one that holds this token. A wrong, claimed or expired token is `UNAUTHORIZED`.
   *
   * @example
   * ```ts
   * const { user: visitor, token } = await keep.guest();
   * // After the visitor has signed in:
   * await keep.user('alice').claimGuest(token, { keep: true });
   * ```
   */
  guest(token?: string): Promise<{ user: User; token: string }>;
  identities: {
    /** The user who linked this credential. A pending link resolves to nobody. */
    resolve(credential: Credential): Promise<User | undefined>;
    /** Completes a link. `by.user` is who is signed in, and must be the user who asked for it. */
    confirm(token: string, by: { user: string }): Promise<void>;
  };
  merges: Merges;
}

export interface UserIdentity {
  /**
   * The survivor, then every user and guest that has joined it, oldest first. It is empty if there is no such user.
   *
   * @example
   * ```ts
   * for (const { id, sessions } of (await user.accounts()).items) console.log(`${id} has ${sessions.count} sessions`);
   * ```
   */
  accounts(options?: PageOptions): Promise<Page<Account>>;
  /** Starts a link, which is pending until its token is confirmed. It does not say whether the credential is taken. */
  link(credential: Credential): Promise<PendingLink>;
  /** Removes a credential, or cancels its pending link. */
  unlink(credential: Credential): Promise<void>;
  /** The confirmed ones, oldest first. */
  credentials(options?: PageOptions): Promise<Page<LinkedCredential>>;
  /** Notes what merges are scored on. The 200 pieces seen last are kept. */
  recordEvidence(evidence: Evidence): Promise<void>;
  /** Newest first. */
  evidence(options?: PageOptions): Promise<Page<RecordedEvidence>>;
  /** Every change of identity, newest first. */
  audit(options?: PageOptions): Promise<Page<AuditEntry>>;
  /** What claiming this guest would bring. Changes nothing. */
  previewGuest(token: string): Promise<GuestPreview>;
  /** Takes over what the guest has, or erases it. `renamed` gives the alias of each session whose id collided. */
  claimGuest(token: string, options: { keep: boolean }): Promise<{ renamed: Record<string, string> }>;
  collisions(options?: PageOptions): Promise<Page<Collision>>;
}

export interface IdentityOptions {
  /** Replaces the built-in scorer. If it fails, or takes over 10 seconds, the merge goes to review. */
  mergeScorer?: MergeScorer;
  /** How long a link's token is good. One hour by default. */
  linkLifetime?: number;
  /** How long after its last activity a new guest is erased. 30 days by default; `null` for never. */
  guestLifetime?: number | null;
}
