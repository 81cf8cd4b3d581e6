// What a script's text says of the results that it looks at. These are hints only, taken without parsing.

const COMPARISON =
  /(?:[=!]==?|[<>]=?|\bcase)\s*(?:(['"`])([^'"`\n$]{1,40})\1|(\d+(?:\.\d+)?)\b|([A-Z][A-Z_.]+\b))/g
const COMPARED = /(\.?)([\w$]+|\))(?:\??\.(?:trim|toLowerCase|toUpperCase)\(\))*\s*$/
const SWITCHED = /^switch\s*\((.*)\)\s*\{/
const ACCESS = /\.([\w$]+)|\[['"]([\w$]+)['"]\]|\{([\w$\s,:=[\]]{1,200})\}\s*(?:\)?\s*=|of\b)/g
const MAX_SEARCHED = 200000
const TYPE_NAMES = ['string', 'object', 'number', 'boolean', 'undefined', 'function']

function scriptsOf(run) {
  return [run.launch.script, ...childScripts.values()].filter(script => script?.body)
}

function hintsOf(script) {
  if (script.hints) return script.hints
  const code = script.body.slice(-MAX_SEARCHED) // a longer script holds data, and that comes first
  return (script.hints = { compared: comparedValues(code), read: namesRead(code) })
}

// By the name on the left; under '' too, where that may be a whole result.
function comparedValues(body) {
  const values = new Map()
  const add = (name, value) => {
    const known = values.get(name) ?? []
    if (known.length < MAX_OPTIONS && !known.includes(value)) values.set(name, [...known, value])
  }
  for (const found of body.matchAll(COMPARISON)) {
    const [, , word, number, constant] = found
    const before = body.slice(Math.max(0, found.index - 60), found.index)
    const left = found[0].startsWith('case') ? switchedOn(body, found.index) : before
    const [, dot, name] = COMPARED.exec(left) ?? []
    const value = constant ? valueOf(constant, body) : (word ?? Number(number))
    if (!name || value === undefined || TYPE_NAMES.includes(value)) continue
    add(name, value)
    if (!dot && typeof value === 'string') add('', value)
  }
  return values
}

function switchedOn(body, before) {
  const start = body.lastIndexOf('switch', before)
  return SWITCHED.exec(body.slice(start, start + 120))?.[1] ?? ''
}

function valueOf(constant, body) {
  const name = constant.split('.').at(-1)
  const [, word, number] =
    new RegExp(`\\b${name}\\s*[=:]\\s*(?:['"]([^'"\\n]{1,40})['"]|([\\d.]+))`).exec(body) ?? []
  return number === undefined ? word : Number(number)
}

function namesRead(body) {
  const names = new Set()
  for (const [, property, quoted, pattern] of body.matchAll(ACCESS)) {
    for (const name of pattern?.match(/[\w$]+/g) ?? [property ?? quoted]) names.add(name)
  }
  return names
}

function comparedWith(run, name, type) {
  const values = scriptsOf(run).flatMap(script => hintsOf(script).compared.get(name) ?? [])
  return [...new Set(values.filter(value => typeof value === type))]
}

function readsName(run, name) {
  return scriptsOf(run).some(script => hintsOf(script).read.has(name))
}

function spellsOut(run, text) {
  return scriptsOf(run).some(script => script.body.includes(text))
}

// Words only set the order in which values are tried, and keep a success from being taken for a failure.
const wordsFrom = stems => new RegExp(`\\b(${stems.trim().split(/\s+/).join('|')})`)
const GOOD = wordsFrom(`
  ok pass approv accept succe done complete clean green valid verified confirm real ready fixed resolved
  merged converged satisf lgtm yes good ship proceed`)
const BAD = wordsFrom(String.raw`
  fail error block reject refut need chang\w*\srequested request\w*\schang retry revise rework broken conflict
  abort stop halt critical missing violation problem unresolved invalid incomplete skip red\b stuck remaining
  fatal`)
const NEGATION = /\b(no|not|non|without)\b/

// 1 for a word of success, -1 for one of failure, else 0.
function toneOf(name) {
  const words = String(name)
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/[_-]/g, ' ')
    .toLowerCase()
  const tone = BAD.test(words) ? -1 : Number(GOOD.test(words))
  return NEGATION.test(words) ? -tone : tone
}
