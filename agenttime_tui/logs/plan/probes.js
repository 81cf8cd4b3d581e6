// Chooses stand-ins with no chance in it, so that two passes differ only in what is being tried.

const PATIENCE = 6 // rounds, after which a probe tries other values to get out of a loop
const PROBE_LENGTH = 3

// Calls with the same identity are rounds of the same work.
function identityOf(call) {
  return (call.identity ??= withoutNumbers(`${call.stage}\n${call.label ?? call.prompt.slice(0, 40)}`))
}

// Counts the rounds of each piece of work: a call is a new round if it was made after the last had ended.
class Rounds {
  constructor() {
    this.latest = new Map()
  }

  of(call) {
    const identity = identityOf(call)
    let latest = this.latest.get(identity)
    if (!latest || call.order > latest.endedAt) {
      latest = { round: (latest?.round ?? 0) + 1, endedAt: nodesMade }
      this.latest.set(identity, latest)
    }
    return latest.round
  }
}

const best = field => field.best
const worst = field => (field.stops.includes(field.worst) ? field.best : field.worst)

// `pick` gives each field's option.
class Probe {
  constructor(pick, traits = {}) {
    this.pick = pick
    this.size = PROBE_LENGTH
    this.rounds = new Rounds()
    this.place = 0 // in the list that is being made
    this.picked = new Map()
    Object.assign(this, traits)
  }

  begin(call, kind) {
    this.round = this.rounds.of(call)
    kind.comesBack ||= this.round > 1
  }

  option(field) {
    if (field.inList && field.type === 'list') return this.size > 0 && this.pick(field)
    if (field.inList) {
      const first = field.options.indexOf(field.type === 'text' ? field.best : field.worst)
      return field.options[(first + this.place) % field.options.length]
    }
    if (this.round <= PATIENCE) return this.picked.set(field, this.pick(field)).get(field)
    if (field.type === 'list') return false
    return Math.floor((this.round - 1) / PATIENCE) % 2 ? best(field) : worst(field)
  }

  length(field, width) {
    if (!field.read) return Math.min(this.size, 1)
    return Math.min(this.size, Math.ceil((3 * this.size) / width))
  }
}
