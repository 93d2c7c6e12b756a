/// The model as Turnkeep is built, and with each of three design faults that the invariants must catch.
module sound {
  import turnkeep(FAULT = "none").* from "./turnkeep"
}

/// A compactor that keeps its last summary between sessions.
module keepsLastSummary {
  import turnkeep(FAULT = "keepsLastSummary").* from "./turnkeep"
}

/// A compactor that waits only for extraction that is already running.
module waitsOnlyIfRunning {
  import turnkeep(FAULT = "waitsOnlyIfRunning").* from "./turnkeep"
}

/// A load that ignores the summary.
module ignoresSummary {
  import turnkeep(FAULT = "ignoresSummary").* from "./turnkeep"
}
