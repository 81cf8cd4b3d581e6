// Carries across each `await` what the code has waited for, and which branch it is in. Its `cause` keeps
// only what is still to end, for the futures. Its `awaited` keeps all, for the calls that were made.
//
// A cause is a call or a join of several. A fan is one `parallel`, `pipeline` or `Promise.all`, and has a
// branch for each item. A start is a call or a fan; `start.branch` is the branch that made it, or null.

const TOP = { cause: null, branch: null, awaited: null }
const SETTLED_IN = Symbol('the context in which a promise settled')
const nativeThen = Promise.prototype.then
let here = TOP
let ownPromise = false

// Like `promise.then`, but the callbacks run in the context in which the promise settled.
function whenSettled(promise, fulfilled, rejected) {
  ownPromise = true
  try {
    return nativeThen.call(promise, fulfilled, rejected)
  } finally {
    ownPromise = false
  }
}

// `await` and `then` read a promise's constructor just before they subscribe to it. So a callback that
// subscribes in this getter runs just before theirs.
Object.defineProperty(Promise.prototype, 'constructor', {
  get() {
    if (!ownPromise && this instanceof Promise) {
      const before = here
      const resume = () => resumeAfter(this, before)
      whenSettled(this, resume, resume)
    }
    return Promise
  },
})

function resumeAfter(promise, before) {
  const settled = (promise[SETTLED_IN] ??= here)
  const branch = adoptedFrom(settled.branch, before.branch) ? settled.branch : before.branch
  const cause = follows(settled.cause, before.cause) ? settled.cause : joined([settled.cause, before.cause])
  const awaited = both(settled.awaited, before.awaited)
  const same = cause === settled.cause && branch === settled.branch && awaited === settled.awaited
  here = same ? settled : { cause, branch, awaited }
}

// The branches of a `Promise.all` are made only after their first `await`.
function adoptedFrom(branch, outer) {
  for (let inner = branch; inner?.fan.adopted; inner = inner.fan.branch) {
    if (inner.fan.branch === outer) return true
  }
  return false
}

// Only what is still to end matters to a future.
function isAhead(cause) {
  return cause !== null && cause.ahead
}

function follows(cause, earlier) {
  if (!isAhead(earlier)) return cause !== null || earlier === null
  let node = cause
  while (isAhead(node) && node.order > earlier.order && !node.parts?.includes(earlier)) node = node.cause
  return node === earlier || Boolean(node?.parts?.includes(earlier))
}

let nodesMade = 0

// What waits for a fan waits for a join, even with one call left. Else it would pass for that call's sequel.
function joined(causes, ofFan = false) {
  const parts = [...new Set(causes.filter(isAhead))]
  if (parts.length < (ofFan ? 1 : 2)) return parts[0] ?? causes.find(Boolean) ?? null
  return { order: ++nodesMade, ahead: true, cause: parts[0], parts }
}

function both(one, other) {
  if (comesAfter(one, other)) return one
  return comesAfter(other, one) ? other : allOf([one, other])
}

function comesAfter(later, earlier) {
  if (!earlier) return true
  let node = later
  while (node && node.order > earlier.order && !node.parts?.includes(earlier)) node = node.awaited
  return node === earlier || Boolean(node?.parts?.includes(earlier))
}

function allOf(awaited) {
  const parts = [...new Set(awaited.filter(Boolean))]
  return parts.length < 2 ? (parts[0] ?? null) : { order: ++nodesMade, awaited: parts[0], parts }
}

// What follows a timer did not begin when the calls before it ended.
function afterTimer(context) {
  const { awaited } = context
  return { ...context, awaited: { order: ++nodesMade, awaited, parts: awaited ? [awaited] : [], timer: true } }
}

// Outermost first.
function branchesAround(start) {
  const branches = []
  for (let branch = start.branch; branch; branch = branch.fan.branch) branches.unshift(branch)
  return branches
}
