/// The invariants mean little unless the simulation reaches these states.
module witnesses {
  import turnkeep(FAULT = "none").* from "./turnkeep"

  def someSession(holds: Session => bool): bool = SESSIONS.exists(name => holds(sessions.get(name)))
  def someTask(holds: Task => bool): bool = WORKERS.exists(w => not(w.isIdle()) and holds(tasks.get(w)))
  pure def isSummarising(task: Task): bool = match task.call { | Summariser(_) => true | _ => false }
  def isRewound(task: Task): bool = not(task.isErased() or task.seen.subseteq(sessions.get(task.name).live))

  observation summaryPreparedAhead = someSession(s => not(s.summaries.newest().active))
  observation summaryBuiltOnSummary = someSession(s => s.summaries.select(x => x.final).length() > 2)
  observation standInPastTheCursor = someSession(s => s.activeSummary().through > s.extractedThrough)
  observation standInBeingRedone = someTask(t => t.isSummarising() and not(t.isErased()) and {
    val active = sessions.get(t.name).activeSummary()
    not(active.final) and active.through == t.cut
  })
  observation rewoundWhileExtracting = someTask(t => not(t.isSummarising()) and t.isRewound())
  observation rewoundWhileSummarising = someTask(t => t.isSummarising() and t.isRewound())
  observation erasedWhileSummarising = someTask(t => t.isSummarising() and t.isErased())
  observation extractionOvertaken = someTask(t => match t.call {
    | Extractor(call) => not(t.isErased()) and sessions.get(t.name).extractedThrough > call.after
    | _ => false
  })
  observation endedAndExtracted = someSession(s => s.ended and s.extractedThrough == s.head)
  observation jobLeftByACrash = someSession(s => s.compaction.isHeld() and s.compaction.holder.isIdle())
  observation twoWorkersOnOneJob = someTask(t => t.job == "compaction" and
    WORKERS.filter(w => tasks.get(w).job == t.job and tasks.get(w).life == t.life).size() > 1)
}
