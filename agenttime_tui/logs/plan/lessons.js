// Learns what a script does with each value of a field: go round again, stop early, or go on.
//
// It runs the script once for each value, with all else the same, and counts how often the call comes back.

const MAX_TRIED = 4 // options of one field

// With all else at its worst, a second look finds a verdict that counts only once another has failed.
function hasLesson(field, mood) {
  if (!field.read || field.options.length < 2 || field.taught.includes(mood)) return false
  return mood === best || (field.type === 'choice' && !field.kind.loops)
}

// Most lists and numbers only feed a prompt.
function urgency(field) {
  if (field.type === 'choice' || field.type === 'text' || field.marks?.length > 0) {
    return field.kind.comesBack ? 3 : 2
  }
  return field.kind.comesBack ? 1 : 0
}

// Each pass is also kept as a probe of how the counts can differ.
class Teacher {
  constructor(outlook, allowance) {
    this.outlook = outlook
    this.until = outlook.work + allowance
    this.baselines = new Map()
  }

  get spent() {
    return this.outlook.work > this.until || this.outlook.stuck || this.outlook.late
  }

  // A pass can come upon new kinds and options, so the next lesson is chosen afresh each time.
  *teach(wanted) {
    for (const mood of [best, worst]) {
      while (!this.spent) {
        const open = this.outlook.fields().filter(field => wanted(field) && hasLesson(field, mood))
        if (!open.length) break
        const field = open.reduce((one, other) => (urgency(other) > urgency(one) ? other : one))
        field.taught.push(mood)
        yield* this.learn(field, mood)
      }
    }
  }

  *baseline(moves, mood) {
    const name = `${moves} ${mood.name}`
    if (!this.baselines.has(name)) this.baselines.set(name, yield* this.play(mood, moves))
    return this.baselines.get(name)
  }

  *play(pick, moves) {
    return yield* this.outlook.play(new Probe(pick, { samples: true }), moves)
  }

  *learn(field, mood) {
    const { kind } = field
    // From the launch if that reaches the call, since the answer is then the same all through the run.
    let moves = 0
    let baseline = yield* this.baseline(moves, mood)
    if (!baseline.run.calls.some(call => call.kind === kind)) {
      moves = kind.firstMove ?? this.outlook.facts.moves.length
      baseline = yield* this.baseline(moves, mood)
    }
    const usual = mood(field)
    const trials = [trialOf(field, usual, baseline.run)]
    if (!trials[0]) return
    const others = field.options.filter(option => option !== usual)
    others.sort((one, other) => Math.abs(toneAt(field, other)) - Math.abs(toneAt(field, one)))
    const tried = mood === best ? others.slice(0, MAX_TRIED - 1) : others.filter(one => one === field.best)
    for (const option of tried) {
      const pass = yield* this.play(other => (other === field ? option : mood(other)), moves)
      trials.push(trialOf(field, option, pass.run))
    }
    const before = field.best
    conclude(field, trials.filter(Boolean), mood === best)
    if (field.best !== before || field.stops.length) this.baselines.delete(`${moves} worst`)
    if (field.best !== before) this.baselines.clear()
  }
}

function trialOf(field, option, run) {
  const first = run.calls.find(call => call.kind === field.kind && call.ahead)
  if (!first) return null
  let before = first.cause
  while (before?.parts) before = before.cause
  // A failed check may send the item back to the step before it, and never come back itself.
  const sameWork = other => call =>
    identityOf(call) === identityOf(other) && (call.label !== null || call.kind === other.kind)
  const again = run.calls.filter(sameWork(first))
  const back = before ? run.calls.filter(call => call.order > first.order && sameWork(before)(call)) : []
  const laterRounds = again.filter(
    call => call.cause !== first.cause && call.branch?.fan !== first.branch?.fan,
  )
  return {
    option,
    rounds: again.length + back.length,
    ofKind: run.calls.filter(call => call.kind === field.kind).length,
    kinds: new Set(run.calls.map(call => call.kind)),
    lastKind: run.calls.at(-1).kind,
    oneOfMany: branchesAround(first).some(branch => branch.fan.width > 1),
    whole: run.reachedEnd,
    panel: laterRounds.some(call => call.branch !== null && !branchesAround(call).includes(first.branch)),
  }
}

function outlasts(one, other) {
  if (one.whole !== other.whole) return one.whole
  return !other.kinds.has(one.lastKind) && one.kinds.has(other.lastKind)
}

function conclude(field, trials, othersAtBest) {
  const tone = trial => toneAt(field, trial.option)
  // To stop at the first failure also makes fewer calls, so a word of success is never taken to loop.
  const successes = trials.filter(trial => tone(trial) > 0)
  const fewest = count => Math.min(...(successes.length ? successes : trials).map(count))
  const loops = trials.filter(trial => {
    if (tone(trial) > 0) return false
    if (trial.rounds > fewest(one => one.rounds)) return true
    // A check under another label may be the next item's, so it counts only after a sign of faults.
    const faulty = field.type === 'list' ? trial.option : tone(trial) < 0
    return faulty && trial.ofKind > fewest(one => one.ofKind)
  })
  const others = trials.filter(trial => !loops.includes(trial))
  const stops = othersAtBest
    ? others.filter(trial => tone(trial) <= 0 && others.some(one => outlasts(one, trial)))
    : []
  const goesOn = others.filter(trial => !stops.includes(trial))
  if (!goesOn.length) return
  // It takes a value in every branch to stop the run, so it may well come in some.
  const fatal = stops.filter(trial => !trial.oneOfMany || !trial.whole)
  if (othersAtBest) field.stops = fatal.map(trial => trial.option)
  if (!goesOn.some(trial => trial.option === field.best)) field.best = goesOn[0].option
  if (!loops.length) return
  field.loops = loops.map(trial => trial.option)
  field.ends = goesOn.filter(trial => tone(trial) >= 0 || goesOn.length === 1).map(trial => trial.option)
  field.worst = field.loops[0]
  field.kind.loops = true
  field.kind.panel ||= loops.some(trial => trial.panel)
}

// Whether a real result sends its item round again; null if none of its fields is known to decide that.
function passes(fields, result) {
  const deciding = fields.filter(field => field.loops.length)
  const option = field => optionFor(field, valueAt(field, result))
  if (deciding.some(field => field.loops.includes(option(field)))) return false
  return deciding.length && deciding.every(field => field.ends.includes(option(field))) ? true : null
}
