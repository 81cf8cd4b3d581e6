// Follows the journal through the script, to learn which calls have been made and how each stands.
//
// That leaves a list of moves (an agent's end, or a timer), by which a later pass reaches the same point
// without matching anything.

const MAX_RETRIES = 6

class Trouble {
  constructor(code) {
    this.code = code
  }
}

// The script may change what it is given, so an object is parsed anew each time.
function resultOf(entry, run) {
  run.work += entry.line.length / SIGNS_PER_WORK
  if (entry.text !== undefined) return entry.text
  let result = null
  try {
    result = parseJson(entry.line).result ?? null
  } catch {}
  if (typeof result === 'string') entry.text = result
  return result
}

function* make(run, move) {
  if (move.timer) return yield* run.fireTimer()
  const value = move.entry ? resultOf(move.entry, run) : null
  run.spent = move.spent
  yield* run.end(run.calls[move.call], value, move.throws)
}

class Facts {
  // `moment` is the number of entries that are known, and `part` the pass that was then going on.
  constructor(log, part, moment, { hasTarget, freshFrom }) {
    this.log = log
    this.part = part
    this.entries = log.entries.slice(part.first, moment)
    this.status = moment === log.entries.length && part === log.parts.at(-1) ? log.status : ''
    this.run = new Run(log.launches[part.launch], hasTarget)
    this.saved = part.first > 0 ? new Saved(log, part, this.entries) : null
    this.freshFrom = freshFrom
    this.moves = []
    this.jobs = new Map()
    this.queue = []
    this.served = []
    this.toServe = []
    this.seen = 0
    this.unmatched = null
    this.news = new Map() // by the index of an end: how much it changed the outlook
    this.stages = new Set()
    this.ends = new Map(this.entries.filter(isEnd).map(entry => [entry.key, entry]))
  }

  *follow() {
    const { run } = this
    if (!compiled(run.launch.script)) throw new Trouble('invalid')
    yield* run.start()
    yield* this.takeCalls()
    this.saved = null
    for (const [offset, entry] of this.entries.entries()) {
      if (entry.type === 'queued') continue
      const job = this.jobs.get(entry.key) ?? (yield* this.begin(entry))
      if (!job) return false
      job.agent = entry.agent || job.agent
      if (isEnd(entry) && job.call.open) yield* this.finish(job, entry, this.part.first + offset)
    }
    if (this.status === 'completed') return yield* this.complete()
    while (run.timerWithin(Infinity) && !run.calls.some(call => call.open)) yield* this.move({ timer: true })
    return true
  }

  *move(move) {
    this.moves.push(move)
    yield* make(this.run, move)
    yield* this.takeCalls()
  }

  *takeCalls() {
    const { run } = this
    for (;;) {
      if (run.limit) throw new Trouble(run.limit)
      while (this.seen < run.calls.length) {
        const call = run.calls[this.seen++]
        const job = this.saved ? this.recall(call) : null
        if (!job) this.queue.push(call)
        else if (job.end) this.toServe.push(job)
      }
      // The client hands saved results over in the order of the calls, whatever the journal's was.
      const job = this.toServe.shift()
      if (!job && !run.timerWithin(0)) return
      const move = job ? this.endOf(job) : { timer: true }
      this.moves.push(move)
      yield* make(run, move)
    }
  }

  recall(call) {
    const { saved } = this
    if (call.index >= this.freshFrom) return null
    const job = saved.take(call)
    if (saved.serves(job)) {
      this.served.push(call)
      return this.assign(job, call)
    }
    if (saved.stopsAt(call, job)) this.freshFrom = call.index
    // With no launch in between, an agent that was at work still is.
    return job && !job.end && !saved.resumed ? this.assign(job, call) : null
  }

  assign(job, call) {
    job.call = call
    call.job = job
    this.jobs.set(job.key, job)
    return job
  }

  *begin(entry) {
    const job = newJob(entry, this.log.agents)
    // The client can start an agent again under a new key.
    let call = callFor(job, this.queue) ?? this.retried(job)
    while (!call && (yield* this.unblock())) call = callFor(job, this.queue)
    if (!call && job.label === null) call = this.queue.find(queued => opensAlike(queued, job))
    if (!call) this.unmatched = job
    else if (!call.job) this.queue.splice(this.queue.indexOf(call), 1)
    return call ? this.assign(job, call) : null
  }

  retried(job) {
    const gaveUp = call => ['error', 'answered'].includes(this.log.agents[call.job.agent]?.ending)
    return this.silent().find(call => samePrompt(call, job) && !gaveUp(call))
  }

  // Agents that are at work, and of which the journal says no more.
  silent() {
    return this.run.calls.filter(call => call.open && call.job && !this.ends.has(call.job.key))
  }

  // Makes a move of which the journal has given no sign so far. False if there is none.
  *unblock() {
    const job = this.run.timerWithin(SHORT_TIMER_MS) ? null : this.endedUnseen()
    if (job) {
      job.end = this.ends.get(job.key) ?? null
      yield* this.move(this.endOf(job))
    } else if (this.run.timerWithin(Infinity)) {
      yield* this.move({ timer: true })
    } else {
      return false
    }
    return true
  }

  // An agent can end with no line, as at a usage limit, or have its line written after the next one's start.
  endedUnseen() {
    const silent = this.silent().map(call => call.job)
    const atWork = [...this.ends.keys()].map(key => this.jobs.get(key)).filter(job => job?.call.open)
    const stopped = silent.find(job => this.log.agents[job.agent]?.ending)
    return stopped ?? atWork[0] ?? (this.status === 'completed' ? silent[0] : undefined)
  }

  *finish(job, entry, index) {
    const made = this.run.calls.length
    job.end = entry
    yield* this.move(this.endOf(job, index))
    const calls = this.run.calls.slice(made)
    const opensStage = calls.some(call => !this.stages.has(call.stage))
    for (const call of [job.call, ...calls]) this.stages.add(call.stage)
    if (calls.length > 1) this.news.set(index, opensStage ? 3 : 1)
    else if (opensStage) this.news.set(index, 2)
  }

  endOf(job, index = -1) {
    const entry = job.end?.type === 'result' ? job.end : null
    // It spoke its last word, but gave no structured result.
    const throws = !entry && job.call.schema !== null && this.log.agents[job.agent]?.ending === 'answered'
    // A finished run's token target is taken to have run out with its last agent.
    const last = this.status === 'completed' && index === this.log.entries.length - 1
    return { call: job.call.index, entry, throws, spent: last && this.run.hasTarget ? TOKEN_TARGET : 0 }
  }

  *complete() {
    while (!this.run.ended && (yield* this.unblock()));
    return this.run.ended && !this.run.threw
  }
}

// Where the first reading of the journal fails, tries those that the logs leave open.
function* factsAt(log, part, moment) {
  const reading = { hasTarget: false, freshFrom: Infinity }
  let first = null
  for (let retries = 0; retries < MAX_RETRIES; retries++) {
    const facts = new Facts(log, part, moment, reading)
    const agrees = yield* facts.follow()
    const trouble = troubleWith(facts, agrees)
    if (!trouble) return facts
    first ??= trouble
    // A call that we took for saved has run again: its options were edited, say.
    const rerun = facts.unmatched && callFor(facts.unmatched, facts.served)
    if (rerun) reading.freshFrom = rerun.index
    else if (facts.run.readBudget && !reading.hasTarget) reading.hasTarget = true
    else break
  }
  throw new Trouble(first)
}

function troubleWith({ run, status }, agrees) {
  // The client may have a workflow that we cannot find. If it has none, the run shows it by going on.
  const lackedChild = run.lackedChildAt >= 0
  const wentOn = status !== '' || run.calls.slice(run.lackedChildAt).some(call => call.job)
  if (lackedChild && !(agrees && wentOn)) return 'missing'
  if ((run.threw || run.unknownName) && !(agrees && status)) return 'threw'
  return agrees ? '' : 'disagrees'
}
