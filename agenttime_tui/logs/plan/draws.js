// Chooses the stand-ins of one future: from this run's results where there are any, else from a prior.

const LIST_MEDIAN = 4.5
const LIST_SPREAD = 0.75 // of the logarithm, between runs
const LIST_NOISE = 0.3 // of the logarithm, between the agents of a stage
const PRIOR_RESULTS = 2 // the prior counts for this many real results
const PRIOR_FAILS = 0.35
const PRIOR_FINDS = 0.7 // that a search which goes on until it finds nothing finds something
const FAILS_AGAIN = 0.75 // each failure in a row makes the next less likely, so that loops end
const MOST_FAILS = 0.95
const PRIOR_BEST = 0.8 // the share of the option that looks best, where words tell the options apart

const nearlyNormal = share => Math.log(share / (1 - share)) / 1.7

// What this run's results say of a field. Worked out once for all futures.
function evidenceOn(field) {
  if (!field.evidence) {
    const values = field.inList ? [] : field.kind.results.map(result => valueAt(field, result))
    const counts = new Map()
    for (const option of values.map(value => optionFor(field, value)))
      counts.set(option, (counts.get(option) ?? 0) + 1)
    const lengths = values
      .filter(value => Array.isArray(value) && value.length)
      .map(list => Math.log(list.length))
    field.evidence = { counts, lists: lengths.length, logLengths: lengths.reduce((sum, one) => sum + one, 0) }
  }
  return field.evidence
}

function failRateOf(kind) {
  if (!kind.failRate) {
    const searches = kind.fields.every(field => !field.loops.length || field.type === 'list')
    const fails = kind.results.filter(result => passes(kind.fields, result) === false).length
    const count = kind.results.length + PRIOR_RESULTS
    const mean = (fails + PRIOR_RESULTS * (searches ? PRIOR_FINDS : PRIOR_FAILS)) / count
    kind.failRate = { mean, spread: Math.sqrt((mean * (1 - mean)) / (count + 2)) }
  }
  return kind.failRate
}

class Draw {
  constructor(number, total) {
    Object.assign(this, { number, total, state: number + 1 })
    this.streaks = new Map()
    this.drawn = new Set()
  }

  random() {
    this.state = (this.state + 0x9e3779b9) | 0
    let bits = Math.imul(this.state ^ (this.state >>> 16), 0x85ebca6b)
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35)
    return (((bits ^ (bits >>> 16)) >>> 0) + 0.5) / 2 ** 32
  }

  // Between them the futures cover each unknown evenly, in an order of the unknown's own.
  share(unknown) {
    const stride = [1, 5, 7, 11][unknown % 4]
    const turn = this.number * (this.total % stride ? stride : 1) + unknown * 5
    return ((turn % this.total) + 0.5) / this.total
  }

  chance(unknown) {
    if (this.drawn.has(unknown)) return this.random()
    this.drawn.add(unknown)
    return this.share(unknown)
  }

  begin(call, kind) {
    this.fails = kind.loops ? this.goesRound(call, kind) : false
    return kind.results[Math.floor(this.random() * kind.results.length)]
  }

  goesRound(call, kind) {
    const streakOf = kind.panel ? kind : (call.branch ?? kind)
    const streak = this.streaks.get(streakOf) ?? { fails: 0 }
    // A panel's members judge the same work, so they pass or fail it together.
    if (kind.panel && streak.cause === call.cause) return streak.fails > 0
    const { mean, spread } = failRateOf(kind)
    const rate = Math.min(MOST_FAILS, mean + spread * nearlyNormal(this.share(kind.root.id + 1)))
    const fails = this.chance(kind.root.id) < rate * FAILS_AGAIN ** streak.fails
    this.streaks.set(streakOf, { fails: fails ? streak.fails + 1 : 0, cause: call.cause })
    return fails
  }

  option(field, like) {
    if (field.loops.length) return this.weighed(field, this.fails ? field.loops : field.ends)
    if (field.options.length === 1) return field.options[0]
    if (field.inList) return this.inItem(field, like)
    if (field.type === 'number' && !field.stops.length) {
      if (typeof like === 'number') return like
      // It may be a number of agents.
      if (!field.marks.length && field.schema.maximum === undefined && field.best)
        return this.length(field, 4)
    }
    if (field.type === 'text' && typeof like === 'string' && !field.stops.length) return PLAIN
    if (field.type === 'list' && !field.kind.results.length) return field.best
    const goOn = field.options.filter(option => !field.stops.includes(option))
    return this.weighed(field, goOn)
  }

  inItem(field, like) {
    if (field.type === 'list') return Array.isArray(like) ? like.length > 0 : field.best
    if (like !== undefined) return field.type === 'text' ? PLAIN : like
    if (this.fails && this.place === 0 && field.type === 'choice') return field.worst
    if (field.type === 'number' && !field.marks.length) return this.place + 1
    return field.options[Math.floor(this.random() * field.options.length)]
  }

  weighed(field, options) {
    if (options.length < 2) return options[0] ?? field.best
    const { counts } = evidenceOn(field)
    const favoured = options.includes(field.best) && field.tones.some(Boolean)
    const prior = option => {
      if (field.type === 'list') return option === field.best ? 1 : 0
      if (!favoured) return 1 / options.length
      return option === field.best ? PRIOR_BEST : (1 - PRIOR_BEST) / (options.length - 1)
    }
    const weights = options.map(option => (counts.get(option) ?? 0) + PRIOR_RESULTS * prior(option))
    let left = this.chance(field.id) * weights.reduce((sum, weight) => sum + weight)
    return options.find((_, index) => (left -= weights[index]) < 0) ?? options[0]
  }

  // `width` is the number of lists like it that are being made side by side.
  length(field, width) {
    if (!field.read) return 1
    const { lists, logLengths } = evidenceOn(field)
    // The more agents share a search, the less each finds.
    const shrink = 1 / (1 + Math.log(width) / 5)
    const centre = (logLengths + 0.5 * shrink * Math.log(LIST_MEDIAN)) / (lists + 0.5)
    const spread = (shrink * LIST_SPREAD) / Math.sqrt(1 + 2 * lists)
    const noise = width > 1 ? LIST_NOISE * nearlyNormal(this.random()) : 0
    return Math.max(1, Math.round(Math.exp(centre + spread * nearlyNormal(this.share(field.id)) + noise)))
  }
}
