// Tells which call a job belongs to. A job is all that the journal says under one key.

const SAME_OPENING = 24

const squeezed = text => text.replace(/\s+/g, '')
const isEnd = entry => entry.type === 'result' || entry.type === 'failed'

function sameName(call, job) {
  if (job.label === null) return false
  if (call.stage !== job.stage) return false
  if (call.label !== null) return call.label === job.label || squeezed(call.label) === squeezed(job.label)
  return squeezed(call.prompt.slice(0, 400)).startsWith(squeezed(job.label).replace(/[…\ufffd]$/, ''))
}

// The client may put words of its own around a prompt.
const samePrompt = (call, job) => job.prompt === call.prompt
const holdsPrompt = (call, job) => job.prompt !== null && job.prompt.includes(call.prompt.trim())

function opensAlike(call, job) {
  const opening = text => squeezed(text.slice(0, 400)).slice(0, SAME_OPENING)
  return job.prompt !== null && opening(job.prompt) === opening(call.prompt)
}

// Calls start in the order in which they were made, so the first that fits is the one.
function callFor(job, calls) {
  if (job.label !== null) {
    const byPrompt = job.prompt !== null && calls.find(call => samePrompt(call, job) && sameName(call, job))
    return byPrompt || calls.find(call => sameName(call, job))
  }
  if (job.prompt === null) return calls[0]
  return calls.find(call => samePrompt(call, job)) ?? calls.find(call => holdsPrompt(call, job))
}

function newJob(entry, agents) {
  const prompt = agents[entry.agent]?.prompt ?? null
  return { key: entry.key, agent: entry.agent, label: entry.label, stage: entry.stage, prompt, end: null }
}

// What earlier passes left for this one. The client serves their results until a call has changed.
class Saved {
  constructor(log, part, entries) {
    const jobs = new Map()
    this.resumed = part.resumed
    this.neverStarted = 0
    for (const [index, entry] of log.entries.slice(0, part.first).entries()) {
      if (entry.type === 'queued') {
        this.neverStarted += 1
      } else if (entry.type === 'started' || !jobs.has(entry.key)) {
        const pass = log.parts.findLastIndex(other => other.first <= index)
        jobs.set(entry.key, { ...newJob(entry, log.agents), pass })
      }
      if (isEnd(entry)) jobs.get(entry.key).end = entry
    }
    this.jobs = [...jobs.values()]
    this.oldClient = this.jobs.every(job => job.label === null)
    this.again = new Set(entries.filter(entry => entry.type === 'started').map(entry => entry.key))
    this.pass = 0
  }

  take(call) {
    const byName = (_, job) => job.prompt === null && (job.label === null || sameName(call, job))
    for (const fit of [samePrompt, holdsPrompt, byName]) {
      // Once a later pass has run a call afresh, it has also run those that follow.
      let place = this.jobs.findIndex(job => job.pass >= this.pass && fit(call, job))
      if (place < 0) place = this.jobs.findIndex(job => fit(call, job))
      if (place >= 0) {
        this.pass = Math.max(this.pass, this.jobs[place].pass)
        return this.jobs.splice(place, 1)[0]
      }
    }
    return null
  }

  // Whether the client serves nothing more after this call, which it does not serve.
  stopsAt(call, job) {
    if (!this.resumed) return false
    if (this.oldClient) return true
    if (job) return job.end?.type === 'result' && !job.end.followsFailure
    return this.neverStarted-- <= 0 || this.jobs.some(other => sameName(call, other))
  }

  serves(job) {
    if (!job?.end || this.again.has(job.key)) return false
    return !this.resumed || (job.end.type === 'result' && !job.end.followsFailure)
  }
}
