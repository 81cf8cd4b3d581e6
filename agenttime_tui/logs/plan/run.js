// One pass through a script, with the client's globals. No agent ends until the harness ends it.

const MAX_CALLS = 1000
const MAX_ITEMS = 4096
const SAMPLE_ITEMS = 16
const MAX_FANS = 5000
const MAX_TIMERS = 5000
const GLOBALS = ['agent', 'parallel', 'pipeline', 'phase', 'workflow', 'log', 'budget', 'args']
const SIGNS_PER_WORK = 6000 // a call is one unit of work, and so is copying this much text
const TOKEN_TARGET = 1e6

const nativeAll = Promise.all.bind(Promise)
const builtinNames = new Set(Object.keys(globalThis))
const childScripts = new Map()
let current = null

for (const name of ['all', 'allSettled']) {
  const native = Promise[name].bind(Promise)
  Promise[name] = values => {
    const list = Array.from(values, value => Promise.resolve(value))
    return current.join(current.adopt(list.length), list, native)
  }
}

// A function of the script's globals, or null if the script is not valid.
function compiled(script) {
  if (script.start === undefined) {
    try {
      const body = `'use strict'; return (async () => {${script.body}\n})()`
      script.start = script.body === null ? null : new AsyncFunction(...GLOBALS, body)
      if (script.body?.includes('.exec(')) watchExec()
    } catch {
      script.start = null
    }
  }
  return script.start
}

class Run {
  constructor(launch, hasTarget) {
    this.launch = launch
    this.hasTarget = hasTarget // the user set a token target, which no log records
    this.calls = []
    this.fans = []
    this.timers = []
    this.newStarts = [] // since the script last stood still
    this.loading = []
    this.childRuns = new Map()
    this.titles = new Set() // those given to `phase`
    this.stage = ''
    this.clock = 0
    this.timersSet = 0
    this.spent = 0
    this.work = 5
    this.ended = false
    this.threw = false
    this.limit = '' // the limit that the script ran into
    this.halted = false // it was one of ours, not the engine's
    this.capped = false
    this.dropped = false // a stand-in cost an item its later stages
    this.unknownName = false
    this.lackedChildAt = -1
    this.readBudget = false
    this.onStandIns = false
    this.keepsPrompts = true // else only their openings
    this.samples = false // a wide fan runs only its first items, and the others get copies of their results
    this.sampled = false
  }

  *start() {
    current = this
    here = TOP
    for (const name of Object.keys(globalThis)) if (!builtinNames.has(name)) delete globalThis[name]
    const args = this.launch.args === null ? undefined : parseJson(this.launch.args)
    const globals = this.globals(args, null)
    const quiet = () => {}
    Object.assign(globalThis, globals, {
      console: { log: quiet, info: quiet, warn: quiet, error: quiet, debug: quiet },
      setTimeout: (callback, delay, ...values) => this.setTimer(() => callback(...values), delay),
      clearTimeout: id => void (this.timers = this.timers.filter(timer => timer.id !== id)),
    })
    const finish = threw => error => {
      this.ended = true
      this.threw = threw
      if (threw) this.noteError(error)
    }
    whenSettled(
      later(() => runScript(this.launch.script, globals)),
      finish(false),
      finish(true),
    )
    yield* this.settle()
  }

  globals(args, childStage) {
    const remaining = () => (this.hasTarget ? Math.max(0, TOKEN_TARGET - this.spent) : Infinity)
    const total = () => {
      this.readBudget = true
      return this.hasTarget ? TOKEN_TARGET : null
    }
    return {
      agent: (prompt, options) => this.agent(prompt, options, childStage),
      parallel: functions => this.parallel(functions),
      pipeline: (items, ...stages) => this.pipeline(items, stages),
      phase: title => {
        if (childStage === null) this.titles.add((this.stage = String(title)))
      },
      workflow: async (wanted, given) => (childStage === null ? this.workflow(wanted, given) : forbidden()),
      log: () => {},
      budget: Object.defineProperty({ spent: () => this.spent, remaining }, 'total', { get: total }),
      args,
    }
  }

  agent(prompt, options, childStage) {
    if (this.calls.length >= MAX_CALLS) {
      this.capped = true
      return this.onStandIns ? new Promise(() => {}) : Promise.reject(new Error('too many agents'))
    }
    const text = String(prompt)
    const { promise, resolve, reject } = Promise.withResolvers()
    const call = {
      order: ++nodesMade,
      index: this.calls.length,
      ahead: true,
      cause: here.cause,
      awaited: here.awaited,
      branch: here.branch,
      prompt: this.keepsPrompts ? text : text.slice(0, 40),
      label: options?.label == null ? null : String(options.label),
      stage: childStage ?? String(options?.phase ?? this.stage),
      schema: options?.schema ?? null,
      open: true,
      promise,
      resolve,
      reject,
    }
    this.work += 1 + text.length / SIGNS_PER_WORK
    this.calls.push(call)
    this.newStarts.push(call)
    return promise
  }

  *end(call, value, throws = false) {
    call.open = false
    call.ahead = this.onStandIns
    here = call.promise[SETTLED_IN] = { cause: call, branch: call.branch, awaited: call }
    if (throws) call.reject(new Error('the agent gave no result'))
    else call.resolve(value)
    call.promise = call.resolve = call.reject = null // they hold the result
    yield* this.settle()
  }

  parallel(functions) {
    if (!Array.isArray(functions) || functions.some(work => typeof work !== 'function')) {
      return Promise.reject(new TypeError('parallel takes functions'))
    }
    return this.fanOut(functions, async work => await work())
  }

  pipeline(items, stages) {
    if (!Array.isArray(items) || stages.some(stage => typeof stage !== 'function')) {
      return Promise.reject(new TypeError('pipeline takes items and functions'))
    }
    const throughStages = async (item, index) => {
      let value = item
      for (const stage of stages) {
        if (value === null) break
        value = await Promise.resolve(stage(value, item, index))
      }
      return value
    }
    return this.fanOut(items, throughStages, true)
  }

  fanOut(items, work, ofItems = false) {
    if (items.length > MAX_ITEMS) return Promise.reject(new RangeError('too many items'))
    if (this.fans.length >= MAX_FANS) return this.halt()
    const outer = here
    const fan = this.newFan(items.length, { ofItems })
    const starts = this.newStarts
    const failed = error => {
      this.noteError(error)
      return null
    }
    const running = this.samples ? items.slice(0, SAMPLE_ITEMS) : items
    this.sampled ||= running.length < items.length
    const results = Array.from(running, (item, index) => {
      here = { ...outer, branch: { fan } }
      return whenSettled(work(item, index), undefined, failed)
    })
    while (results.length < items.length) results.push(results[results.length % SAMPLE_ITEMS])
    here = outer
    starts.push(fan)
    return this.join(fan, results, nativeAll)
  }

  newFan(width, traits) {
    const fan = { index: this.fans.length, width, cause: here.cause, branch: here.branch, ...traits }
    this.work += 0.3
    this.fans.push(fan)
    return fan
  }

  // Shares the latest starts out among the promises of a `Promise.all`, which were made just before it.
  adopt(width) {
    const starts = this.newStarts.filter(start => start.branch === here.branch)
    const fan = this.newFan(width, { adopted: true })
    const each = Math.max(1, Math.floor(starts.length / width))
    let branch = null
    for (const [place, start] of (width ? starts.slice(-each * width) : []).entries()) {
      if (place % each === 0) branch = { fan }
      start.branch = branch
    }
    if (branch) this.newStarts.push(fan)
    return fan
  }

  join(fan, promises, combine) {
    if (this.fans.length > MAX_FANS) return this.halt()
    for (const promise of promises) {
      const note = () => void (promise[SETTLED_IN] ??= here)
      whenSettled(promise, note, note)
    }
    ownPromise = true
    const all = combine(promises)
    ownPromise = false
    const leave = value => {
      const causes = promises.map(promise => promise[SETTLED_IN]?.cause ?? null)
      const cause = causes.some(isAhead) ? joined(causes, promises.length > 1) : here.cause
      const awaited = allOf(promises.map(promise => promise[SETTLED_IN]?.awaited))
      here = result[SETTLED_IN] = { cause, branch: fan.branch, awaited }
      return value
    }
    const result = whenSettled(all, leave, error => {
      throw leave(error)
    })
    return result
  }

  async workflow(wanted, given) {
    const saved = typeof wanted === 'string'
    const name = toJson(saved ? { name: wanted } : { path: String(wanted.scriptPath) })
    const script = await new Promise(resolve => this.loading.push({ name, saved, resolve }))
    if (!script) {
      if (this.lackedChildAt < 0) this.lackedChildAt = this.calls.length
      throw new Error('no such workflow')
    }
    const number = (this.childRuns.get(script.name) ?? 0) + 1
    this.childRuns.set(script.name, number)
    const stage = number === 1 ? `▸ ${script.name}` : `▸ ${script.name} #${number}`
    const args = given === undefined ? undefined : parseJson(toJson(given))
    return await runScript(script, this.globals(args, stage))
  }

  setTimer(callback, delay) {
    if (++this.timersSet > MAX_TIMERS) return void this.halt()
    const context = Number(delay) > 0 ? afterTimer(here) : here
    const timer = { id: this.timersSet, due: this.clock + (Number(delay) || 0), context, callback }
    this.timers.splice(this.timers.findLastIndex(other => other.due <= timer.due) + 1, 0, timer)
    return timer.id
  }

  timerWithin(milliseconds) {
    return !this.ended && this.timers.length > 0 && this.timers[0].due <= this.clock + milliseconds
  }

  *fireTimer() {
    const timer = this.timers.shift()
    this.clock = timer.due
    here = timer.context
    later(timer.callback)
    yield* this.settle()
  }

  // Lets the script run until it can only wait.
  *settle() {
    for (;;) {
      this.limit = (yield 'jobs') || this.limit
      this.newStarts = []
      if (!this.loading.length) return
      // The client has saved workflows at hand, and takes longer over a path.
      const [child] = this.loading.splice(
        Math.max(
          0,
          this.loading.findIndex(one => one.saved),
        ),
        1,
      )
      if (!childScripts.has(child.name)) {
        yield `{"workflow":${child.name}}`
        childScripts.set(child.name, parseJson(yield 'read'))
      }
      child.resolve(childScripts.get(child.name))
    }
  }

  halt() {
    this.limit = 'too_slow'
    this.halted = true
    return new Promise(() => {})
  }

  noteError(error) {
    if (this.onStandIns) this.dropped = true
    if (error instanceof ReferenceError) this.unknownName = true
    const tooDeep = error instanceof RangeError && error.message.includes('call stack')
    if (tooDeep || error instanceof InternalError) this.limit = 'too_large'
  }

  get reachedEnd() {
    return this.ended && !this.threw && !this.dropped && !this.capped && !this.limit
  }
}

function runScript(script, globals) {
  return compiled(script)(...GLOBALS.map(name => globals[name]))
}

// In a job of its own, so that the engine can cut it short and leave the harness whole.
function later(work) {
  return whenSettled(Promise.resolve(), work)
}
