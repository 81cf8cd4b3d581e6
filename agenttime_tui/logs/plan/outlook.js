// Goes on from the facts with stand-ins: probes that try the extremes, and draws that become the futures.
//
// Effort is counted in work and not in time, so that the same logs always give the same plan.

const MAX_FUTURES = 12
const MIN_FUTURES = 3
const VERDICT_WORK = 6000
const LESSON_WORK = 1500
const PROBE_WORK = 1200
const FUTURE_WORK = 3600
const LONG_LIST = 24
const LONGEST_LIST = 60

class Outlook {
  constructor(facts) {
    this.facts = facts
    this.kinds = new Kinds()
    this.passes = [] // those that went on from all the facts
    this.fansInTurn = new Set(fansInTurn(facts.run))
    this.work = 0
    this.stuck = false // a pass ran into one of the engine's limits, which takes long: once is enough
    this.late = false // the script's own sums are slow, which no count of work shows
    this.untried = false // there was no time for some option
    for (const [index, move] of facts.moves.entries()) {
      if (move.timer) continue
      const call = facts.run.calls[move.call]
      const kind = this.kinds.of(call, facts.run)
      kind.firstMove ??= index
      call.result = move.entry ? resultOf(move.entry, facts.run) : null
      if (call.result !== null) kind.results.push(call.result)
    }
  }

  fields() {
    return this.kinds.all.flatMap(kind => kind.fields)
  }

  // Makes the first `moves` of the facts again, and goes on with stand-ins.
  *play(chooser, moves = this.facts.moves.length) {
    const { facts } = this
    const run = new Run(facts.run.launch, facts.run.hasTarget)
    run.keepsPrompts = false
    run.samples = chooser.samples && moves === 0
    const pass = new StandIns(run, this.kinds, chooser)
    yield* run.start()
    for (const move of facts.moves.slice(0, moves)) {
      if (!move.timer) this.kinds.of(run.calls[move.call], run)
      yield* make(run, move)
    }
    yield* pass.play()
    this.work += run.work
    this.late = (yield 'late?') === 'yes'
    this.stuck ||= run.limit !== '' && !run.halted
    if (moves === facts.moves.length && !run.sampled) this.keep(pass)
    return pass
  }

  keep(pass) {
    pass.counts = new Map()
    for (const { stage } of pass.run.calls.slice(this.facts.run.calls.length)) {
      pass.counts.set(stage, (pass.counts.get(stage) ?? 0) + 1)
    }
    for (const [field, option] of pass.chooser.picked ?? []) field.tried.add(option)
    for (const fan of fansInTurn(pass.run)) this.fansInTurn.add(fan)
    this.passes.push(pass)
  }

  *learnVerdicts() {
    const teacher = new Teacher(this, VERDICT_WORK)
    yield* teacher.teach(field => isVerdict(field) && field.kind.results.length > 0)
    yield* teacher.teach(field => field.kind.loops)
  }

  // Returns the passes that are to be the futures.
  *explore() {
    const first = yield* this.play(new Probe(best, { smooth: true }))
    if (!this.stuck) yield* this.play(new Probe(field => (field.type === 'list' ? true : field.worst)))
    // In a large run, further probes are worth their time only while they may refute an exact count.
    const cheap = first.run.work < PROBE_WORK / 4
    const worthProbing = () => !this.stuck && (cheap || this.anyStageLooksExact())
    if (worthProbing()) yield* this.play(this.longLists())
    if (!this.passes.some(pass => pass.read) && !this.differing().length) return [first]
    yield* new Teacher(this, LESSON_WORK).teach(() => true)
    const least = field => (field.type === 'list' ? false : field.best)
    if (worthProbing()) yield* this.play(new Probe(least, { size: 0, bare: true, tokens: 0 }))
    yield* this.tryOtherOptions()
    const draws = yield* this.draw(Math.floor(FUTURE_WORK / first.run.work))
    return draws.length ? draws : [first]
  }

  longLists() {
    const tested = comparedWith(this.facts.run, 'length', 'number').filter(length => length < LONGEST_LIST)
    const size = Math.max(LONG_LIST, ...tested.map(length => length + 1))
    return new Probe(best, { size, tokens: 10 * TOKENS_PER_AGENT })
  }

  *tryOtherOptions() {
    const until = this.work + PROBE_WORK
    const untried = field => field.options.filter(option => field.read && !field.tried.has(option))
    while (!this.stuck && this.anyStageLooksExact() && this.fields().flatMap(untried).length) {
      this.untried = this.work > until || this.late
      if (this.untried) return
      const picks = new Map(this.fields().map(field => [field, [...untried(field), field.best][0]]))
      yield* this.play(new Probe(field => (picks.has(field) ? picks.get(field) : field.best)))
      for (const [field, option] of picks) field.tried.add(option)
    }
  }

  *draw(affordable) {
    const total = Math.min(MAX_FUTURES, Math.max(MIN_FUTURES, affordable))
    const stride = total % 5 ? 5 : 3 // in this order, the first few already span the range
    const draws = []
    while (draws.length < total && !this.stuck) {
      const number = (draws.length * stride + Math.floor(total / 2)) % total
      draws.push(yield* this.play(new Draw(number, total)))
      if (draws.length >= MIN_FUTURES && (this.late || !this.differing().length)) break
    }
    return draws
  }

  // The stages that have open calls, or more to come in some pass.
  stagesAhead() {
    const open = this.facts.run.calls.filter(call => call.open).map(call => call.stage)
    return [...new Set([...open, ...this.passes.flatMap(pass => [...pass.counts.keys()])])]
  }

  differing() {
    const differs = stage => new Set(this.passes.map(pass => pass.counts.get(stage))).size > 1
    return this.stagesAhead().filter(differs)
  }

  anyStageLooksExact() {
    return this.differing().length < this.stagesAhead().length
  }
}
