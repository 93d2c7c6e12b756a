/** Figures to watch an app by. */
export interface Stats {
  /** Summaries that have come into use, in the sessions that still exist. */
  compactions: number;
  /** Those of them for which the digest still stands in. */
  provisional: number;
  /** Each kind of background work that is waiting, and how long the oldest has waited. */
  jobs: { kind: string; waiting: number; failed: number; lag: number }[];
}

export interface KeepStats {
  /** Its time grows with the number of the app's sessions. */
  stats(): Promise<Stats>;
}
