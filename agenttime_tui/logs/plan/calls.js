// The calls as they leave the sandbox: with their item's branch, their verdict, what they waited on
// and no other text.

const LABEL_SIGNS = 200
const PROMPT_OPENING = 32
const MAX_JOINED = 20000 // the parts of all joins together
const VERDICT_NAME = /verdict|status|decision|outcome|result/i

// The indexes of the fans in which a branch makes one start after another.
function fansInTurn(run) {
  const firstCauses = new Map()
  const fans = []
  for (const start of [...run.calls, ...run.fans]) {
    if (!start.branch) continue
    if (!firstCauses.has(start.branch)) firstCauses.set(start.branch, start.cause)
    else if (firstCauses.get(start.branch) !== start.cause) fans.push(start.branch.fan.index)
  }
  return fans
}

const wordsOf = call => call.label?.match(/[\p{L}\p{N}]+/gu) ?? []
const isNumber = word => /^\d+$/.test(word)

// Each call's branch is named after its first call, so that the name holds from one plan to the next.
function branchNumbers(run, inTurn) {
  const branches = run.calls.map(call => {
    const around = branchesAround(call)
    return around.find(branch => inTurn.has(branch.fan.index)) ?? around[0]
  })
  const firsts = new Map()
  const shared = new Map() // by fan: the words that the first labels of all its branches have
  for (const call of run.calls) {
    const branch = branches[call.index]
    if (!branch || firsts.has(branch)) continue
    firsts.set(branch, call)
    const words = wordsOf(call)
    const common = (shared.get(branch.fan) ?? words).filter(word => words.includes(word))
    shared.set(branch.fan, common)
  }
  return run.calls.map(call => {
    const branch = branches[call.index]
    if (!branch) return 0
    const common = shared.get(branch.fan)
    // A pipeline's branch is mostly one item, so there it takes a step's name to show another.
    const mayGoOn = !branch.fan.ofItems || common.some(word => !isNumber(word))
    if (mayGoOn && startsNextItem(call, firsts.get(branch), common)) firsts.set(branch, call)
    return firsts.get(branch).index + 1
  })
}

// A worker of a pool goes from item to item: it is back at its first step, and the label names another.
function startsNextItem(call, first, shared) {
  if (call.stage !== first.stage || call.cause === first.cause) return false
  const words = wordsOf(call)
  const sameStep = shared.every(word => words.includes(word) || isNumber(word))
  const itemWords = wordsOf(first).filter(word => !shared.includes(word))
  return sameStep && itemWords.some(word => !words.includes(word))
}

const isVerdict = field => field.type === 'choice' && field.path.length === 1

const wordFor = (field, value) => (typeof value === 'boolean' ? field.name : String(value))

// A schema can be built from `args` or from a result, so the word must also stand in the script.
function mayShow(field, value, run) {
  if (!isVerdict(field) || value === null || !field.options.includes(value)) return false
  field.shown ??= field.options.filter(option => spellsOut(run, wordFor(field, option)))
  return field.shown.includes(value)
}

function verdictOf(call, run) {
  const value = field => valueAt(field, call.result)
  const fields = (call.kind?.fields ?? []).filter(field => mayShow(field, value(field), run))
  const field =
    fields.find(one => one.loops.includes(value(one))) ??
    fields.find(one => one.loops.length) ??
    fields.find(one => VERDICT_NAME.test(one.name)) ??
    fields.find(one => one.read) ??
    fields[0]
  if (!field) return ['', null]
  const verdict = value(field) === false ? `not ${field.name}` : wordFor(field, value(field))
  const passed = passes(fields, call.result)
  // Another part of the result, such as a list of faults, can still send the item round.
  return [verdict, passed && passes(call.kind.fields, call.result) === false ? null : passed]
}

function ownLabel(call) {
  if (call.label === null) return ''
  const opening = text => squeezed(text.slice(0, 400)).slice(0, PROMPT_OPENING)
  const isPrompt = opening(call.label) === opening(call.prompt)
  return isPrompt ? '' : call.label.slice(0, LABEL_SIGNS)
}

function stateOf(call, status) {
  if (!call.open || status === 'completed') return 'done'
  return call.job ? 'running' : 'queued'
}

// The points at which the script waited for several calls, the earliest first. Null if there are too many.
function joinsOf(calls) {
  const joins = new Set()
  const toSee = calls.map(call => call.awaited)
  let parts = 0
  while (toSee.length && parts <= MAX_JOINED) {
    const node = toSee.pop()
    if (!node?.parts || joins.has(node)) continue
    joins.add(node)
    parts += node.parts.length + 1
    for (const part of node.parts) toSee.push(part)
  }
  return parts > MAX_JOINED ? null : [...joins].sort((one, other) => one.order - other.order)
}

function describeCalls({ run, status }, inTurn) {
  const branches = branchNumbers(run, inTurn)
  const joins = joinsOf(run.calls)
  const places = new Map([...run.calls, ...(joins ?? [])].map((node, place) => [node, place]))
  const waitsOn = ({ awaited }) => {
    if (!joins || awaited?.timer) return null
    return awaited ? [places.get(awaited)] : []
  }
  const calls = run.calls.map(call => [
    call.stage.slice(0, LABEL_SIGNS),
    (call.shownLabel ??= ownLabel(call)),
    call.job?.agent ?? '',
    stateOf(call, status),
    branches[call.index],
    ...verdictOf(call, run),
    waitsOn(call),
  ])
  return { calls, joins: (joins ?? []).map(join => join.parts.map(part => places.get(part))) }
}
