// Makes the engine's built-ins those of the client: no clock, no chance and no code made from text.

const AsyncFunction = (async () => {}).constructor
const { parse: parseJson, stringify: toJson } = JSON

function forbidden() {
  throw new Error('not allowed in a workflow')
}

for (const example of [function () {}, async function () {}, function* () {}, async function* () {}]) {
  Object.defineProperty(Object.getPrototypeOf(example), 'constructor', { value: forbidden })
}
forbidden.prototype = Function.prototype
globalThis.Function = globalThis.eval = Math.random = Date.now = forbidden
globalThis.Date = new Proxy(Date, {
  apply: forbidden,
  construct: (target, values, made) =>
    values.length ? Reflect.construct(target, values, made) : forbidden(),
})
for (const name of ['performance', 'queueMicrotask', 'atob', 'btoa']) delete globalThis[name]

// The engine lacks Intl and Temporal. Scripts use them to word a prompt, so a rough likeness will do.
// They can be called with or without `new`.
function likeness(make) {
  return function (...given) {
    return make(...given)
  }
}

function compareTexts(one, other, { numeric = false } = {}) {
  const padded = text => String(text).replace(/\d+/g, digits => digits.padStart(numeric ? 20 : 0, '0'))
  const [first, second] = [padded(one).toLowerCase(), padded(other).toLowerCase()]
  if (first === second) return Number(one < other) - Number(one > other)
  return first < second ? -1 : 1
}

// The engine compares by code point, which would put calls in another order than the client's.
String.prototype.localeCompare = function (other, _, options) {
  return compareTexts(String(this), String(other), options)
}

const formatter = likeness(() => ({ format: String, formatToParts: () => [], resolvedOptions: () => ({}) }))
globalThis.Intl = {
  Collator: likeness((_, options) => ({ compare: (one, other) => compareTexts(one, other, options) })),
  DateTimeFormat: formatter,
  NumberFormat: formatter,
  RelativeTimeFormat: formatter,
  ListFormat: likeness(() => ({ format: list => [...list].join(', ') })),
  PluralRules: likeness(() => ({ select: number => (number === 1 ? 'one' : 'other') })),
}

function temporal(text) {
  const printed = () => String(text)
  return new Proxy(function () {}, {
    get(_, name) {
      if (name === 'then') return undefined
      if ([Symbol.toPrimitive, 'toString', 'toJSON', 'toLocaleString'].includes(name)) return printed
      return name === 'from' ? temporal : temporal(text)
    },
    apply: () => temporal(text),
    construct: () => temporal(text),
  })
}
globalThis.Temporal = temporal('')
