/// The model as Turnkeep is built, and with one design fault for each invariant to catch.
module sound {
  import turnkeep(FAULT = "none").* from "./turnkeep"
}

/// A compactor that keeps its last summary between sessions.
module keepsLastSummary {
  import turnkeep(FAULT = "keepsLastSummary").* from "./turnkeep"
}

/// A compactor that summarises the new messages, and forgets what came before them.
module dropsPreviousSummary {
  import turnkeep(FAULT = "dropsPreviousSummary").* from "./turnkeep"
}

/// A compactor that waits only for extraction that is already running.
module waitsOnlyIfRunning {
  import turnkeep(FAULT = "waitsOnlyIfRunning").* from "./turnkeep"
}

/// A load that ignores the summary.
module ignoresSummary {
  import turnkeep(FAULT = "ignoresSummary").* from "./turnkeep"
}
